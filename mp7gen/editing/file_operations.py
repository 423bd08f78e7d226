"""Update description files: `edit` applies one action, and `write` merges a new description into an existing file."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from warnings import warn

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.editing.edit_actions import EditOptions, apply_edit, validate_edit
from mp7gen.editing.editor import Editor
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.compare_and_swap import NO_CONTENT, compare_and_swap
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Description, baseline
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.mpeg7.write.description_writer import to_xml
from mp7gen.mpeg7.write.xml_renderer import render_xml

if TYPE_CHECKING:
    from mp7gen.video.verified_video import VerifiedVideoFile

logger = logging.getLogger(__name__)


def update_description_file(path: StrPath, transform: Callable[[Description], Description]) -> Description:
    """Apply `transform` to the description at `path`, write the result atomically, and return it.

    If another process modifies the file in the meantime, `transform` is called again with the newer description.
    """
    while True:
        old = read(path)
        new = transform(old)
        if new == old:
            return old
        if compare_and_swap(path, old.originals[0].xml, to_xml(new)):
            return new


def edit(
    file: StrPath,
    action: str,
    *values: Any,
    video: StrPath | None = None,
    rate: float | str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
    notify: Callable[[str], None] | None = None,
    on_conflict: Callable[[str], None] | None = None,
) -> Description:
    """Apply `action` to the description in `file`, as `mp7gen edit` does, and return the edited description.

    Example: `edit(file, "move", "shot-3", 12.5)`.

    video: the video or a viewing copy, if it is not at the description's media URI.
    rate: the frame rate of the EDL for "apply", if it differs from the video's.
    encoding: the text encoding of the shot list for "apply", if it is not UTF-8 or UTF-16.
    overwrite: let the list for "apply" win where it conflicts with a newer edit.
    progress: receives the progress of "reset", which describes the video again if it is available.
    notify: called with a one-line status message.
    on_conflict: called with a message for each change that "apply" did not make. By default, each is a `UserWarning`.
    """
    validate_edit(action, values)
    status_message = ""
    conflicts: list[str] = []

    def apply_action(description: Description) -> Description:
        nonlocal status_message
        editor = Editor(description, lambda: _find_video_file(description, file, video))
        try:
            status_message = apply_edit(
                editor, action, values, options=EditOptions(rate, encoding, progress, overwrite)
            )
        except OptionError as error:
            if action == "apply":  # Errors from `apply` already name the list file.
                raise
            raise OptionError(f"{format_path(file)}: {error}") from error
        conflicts[:] = editor.conflicts
        return editor.description

    edited = update_description_file(file, apply_action)
    if notify:
        notify(status_message)
    for conflict in conflicts:
        if on_conflict:
            on_conflict(conflict)
        else:
            warn(conflict, stacklevel=2)
    return edited


def _find_video_file(description: Description, file: StrPath, video: StrPath | None) -> VerifiedVideoFile | None:
    """Return the described video, or None if it is unavailable. Errors propagate only if `video` was given."""
    from mp7gen.video.sources.candidate_paths import list_candidate_paths

    try:
        if video is None:  # If the video is offline, this raises before the slow import of the decoder.
            list_candidate_paths(description.media.uri, file)
        from mp7gen.video.verified_video import find_verified_video

        return find_verified_video(description, file, video)
    except Mp7genError as error:
        if video is not None:
            raise
        logger.debug("editing without the video: %s", error)
        return None


def has_manual_content(description: Description) -> bool:
    """Return whether `description`, read from a file, has content that describing the video again would not produce."""
    (original, *_) = description.originals
    return (
        baseline.has_annotations(description)
        or baseline.has_manual_edits(description)
        or render_xml(description, strict=False) != original.xml
    )


def write(description: Description, path: StrPath, *, force: bool = False) -> list[str]:
    """Write `description` to `path` and return any warnings. On failure the file is left unchanged.

    If `description` comes directly from `describe`, the manual edits in the existing file are merged into it. If that
    file is in format 1 or from another tool, its shots and scenes are preserved too, unless `force` is true. Any other
    `description` replaces the file's content.
    """
    output_guard.check_description_target(path)
    is_from_describe = (
        not (description.originals or baseline.has_annotations(description)) and description.baseline is not None
    )
    if not is_from_describe:
        compare_and_swap(path, None, to_xml(description))
        return []
    has_content = os.path.isfile(path) and Path(path).stat().st_size > 0  # noqa: PTH113
    if not has_content and compare_and_swap(path, NO_CONTENT, to_xml(description)):
        return []
    return _merge_into_file(description, path, force=force)


def _merge_into_file(description: Description, path: StrPath, *, force: bool) -> list[str]:
    """Replace the description at `path` with `description` plus its own manual edits, and return any warnings."""
    from mp7gen.editing.merge.corrupt_copies import find_corruption
    from mp7gen.editing.merge.manual_edits import (
        format_orphaned_edits_warning,
        format_structure_warning,
        merge_manual_edits,
    )
    from mp7gen.editing.merge.version_identity import is_possibly_same_footage

    warnings: list[str] = []

    def merge_with_existing(old: Description) -> Description:
        warnings.clear()
        corruption_cause = find_corruption(old, description)
        if corruption_cause and not force:
            raise OptionError(
                f"{format_path(path)}: not replaced, because its video is now corrupt: {corruption_cause}; "
                "restore the video from a backup, or pass --force to describe it as it is"
            )
        if not corruption_cause and not is_possibly_same_footage(old, description):
            if has_manual_content(old) and not force:
                raise OptionError(
                    f"{format_path(path)}: describes another video, and may contain manual edits; "
                    "choose another output path, or replace the file with --force"
                )
            return description
        if baseline.has_shots_of_unknown_origin(old):
            warnings.append(f"{format_path(path)}: {format_structure_warning(replaced=force)}")
        merged = merge_manual_edits(old, description, force=force, description_path=path)
        if orphaned_edits_warning := format_orphaned_edits_warning(old, merged):
            warnings.append(f"{format_path(path)}: {orphaned_edits_warning}")
        return replace(merged, media=replace(merged.media, uri=description.media.uri))

    update_description_file(path, merge_with_existing)
    return warnings
