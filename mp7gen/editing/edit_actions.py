"""The table of edit actions, and `apply_edit`, through which the CLI, the Python API and the server run them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.editing import cue_edits
from mp7gen.editing.editor import RESET_MESSAGE, Editor
from mp7gen.editing.merge.derived_parts import update_derived_parts
from mp7gen.editing.metadata_edits import replace_field_value
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath
from mp7gen.settings import Settings


@dataclass(frozen=True, slots=True)
class EditOptions:
    """The options that only some actions use. `file_operations.edit` documents them."""

    rate: float | str | None = None
    encoding: str | None = None
    progress: ProgressCallback | None = None
    overwrite: bool = False


@dataclass(frozen=True, slots=True)
class EditAction:
    """One action of `mp7gen edit`."""

    # Called as `function(editor, *values)`. It updates `editor.description` and returns a one-line status message.
    function: Callable[..., str]
    usage: str  # One word for each value, with optional values in square brackets.
    takes_options: bool = False  # If set, `function` also gets the keyword argument `options`.
    is_local_only: bool = False  # If set, the server does not offer it.


def _apply_list_file(editor: Editor, path: StrPath, *, options: EditOptions) -> str:
    from mp7gen.editing.importers.list_import import apply_list

    return apply_list(editor, path, options.rate, options.encoding, overwrite=options.overwrite)


def _set_field_value(editor: Editor, field_name: str, old_value: str | int, new_value: str | int) -> str:
    metadata, message = replace_field_value(editor.description.metadata, field_name, str(old_value), str(new_value))
    editor.description = replace(editor.description, metadata=metadata)
    return message


def _set_scene_detail(editor: Editor, detail: float | str) -> str:
    from mp7gen.editing.scene_detail import apply_scene_detail

    try:
        detail = float(detail)
    except ValueError:
        raise OptionError(f"scene-detail must be a number, got {detail!r}") from None
    old_count = len(editor.description.scenes)
    editor.description = apply_scene_detail(editor.description, detail)
    return (
        f"set the scene detail to {detail:g}; the scene count was {old_count} and is {len(editor.description.scenes)}"
    )


def _reset_structure(editor: Editor, *, options: EditOptions) -> str:
    """Detect the shots and scenes again if the original video is available. Otherwise restore the baseline."""
    if not (editor.video_file and editor.video_file.is_original):
        return editor.restore_baseline()
    from mp7gen.editing.merge.manual_edits import discard_structure_edits
    from mp7gen.pipeline import describe

    old = editor.description
    new = describe(
        editor.video_file.stream_source.media_source,
        settings=Settings.from_pairs(old.settings),
        uri=old.media.uri,
        progress=options.progress,
    )
    editor.description = discard_structure_edits(old, new)
    return RESET_MESSAGE


# The keys are public: users type them, and HTTP clients send them.
EDIT_ACTIONS = {
    "split": EditAction(Editor.split_shot, "TIME"),
    "join": EditAction(Editor.join_segments, "SEGMENT [LAST]"),
    "move": EditAction(Editor.move_segment_start, "SEGMENT TIME"),
    "scene": EditAction(Editor.start_scene, "SEGMENT|TIME"),
    "scene-detail": EditAction(_set_scene_detail, "N"),
    "transition": EditAction(Editor.set_transition, "SEGMENT KIND [SECONDS]"),
    "confirm": EditAction(Editor.confirm_boundary, "SEGMENT"),
    "title": EditAction(Editor.set_title, "SEGMENT TEXT"),
    "note": EditAction(Editor.add_annotation, "SEGMENT TEXT"),
    "unnote": EditAction(Editor.remove_annotation, "SEGMENT TEXT"),
    "text": EditAction(Editor.set_cue_text, "CUE TEXT"),
    "add-cue": EditAction(cue_edits.add_cue, "TRACK START END TEXT"),
    "retime": EditAction(cue_edits.set_cue_span, "CUE START END"),
    "split-cue": EditAction(cue_edits.split_cue, "CUE TIME|WORDS [first|last]"),
    "join-cue": EditAction(cue_edits.join_cues, "CUE [LAST]"),
    "speaker": EditAction(cue_edits.set_speaker, "CUE NAME [LAST]"),
    "set": EditAction(Editor.set_field, "FIELD VALUE"),
    "set-value": EditAction(_set_field_value, "FIELD OLD NEW"),
    "add-subject": EditAction(cue_edits.add_subject, "SHOT TEXT"),
    "remove-subject": EditAction(cue_edits.remove_subject, "SHOT TEXT"),
    # Local only, because `apply` reads any file that the caller names, and `reset` can decode the whole video.
    "apply": EditAction(_apply_list_file, "LIST", takes_options=True, is_local_only=True),
    "reset": EditAction(_reset_structure, "", takes_options=True, is_local_only=True),
}


def validate_edit(action: str, values: Sequence[Any], allowed_actions: Collection[str] = EDIT_ACTIONS) -> None:
    """Raise `OptionError` unless `action` is in `allowed_actions` and takes as many values as are in `values`."""
    if action not in allowed_actions:
        raise OptionError(f"action must be one of {', '.join(allowed_actions)}, got {action!r}")
    usage = EDIT_ACTIONS[action].usage
    max_count = len(usage.split())
    if not max_count - usage.count("[") <= len(values) <= max_count:
        actual_count = "1 value" if len(values) == 1 else f"{len(values)} values"
        raise OptionError(f"{action} takes {usage or 'no values'}, got {actual_count}")


def apply_edit(
    editor: Editor,
    action: str,
    values: Sequence[Any],
    *,
    options: EditOptions = EditOptions(),
    allowed_actions: Collection[str] = EDIT_ACTIONS,
) -> str:
    """Apply `action` with `values` to `editor.description`, and return a one-line status message."""
    validate_edit(action, values, allowed_actions)
    edit_action = EDIT_ACTIONS[action]
    keywords = {"options": options} if edit_action.takes_options else {}
    old_description = editor.description
    message = edit_action.function(editor, *values, **keywords)
    if editor.description != old_description:  # A list with no changes must leave the file alone.
        editor.description = update_derived_parts(editor.description, before_edit=old_description)
    return message
