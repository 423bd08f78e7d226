"""Check an edit against the values that its client saw, so that edits of different parts of a file do not conflict."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from mp7gen.editing.editor import Editor
from mp7gen.editing.metadata_edits import set_metadata_field
from mp7gen.editing.segment_mapping import VIDEO_SEGMENT_ID
from mp7gen.errors import OptionError
from mp7gen.fields import join_field_values
from mp7gen.model import Cue, Description, Group, Shot
from mp7gen.model.segments import Segment
from mp7gen.store.writer import ConflictError
from mp7gen.timecode import parse_time

FiniteFloat = Annotated[float, Field(allow_inf_nan=False)]
_TIME_TOLERANCE_SECONDS = 0.0006  # Pages round times to a millisecond at most.
# The actions whose first value is not the id of a segment.
_ACTIONS_WITHOUT_SEGMENT = ("split", "set", "set-value", "add-cue")
# The actions whose second value replaces the text that `Preconditions.text` refers to.
_TEXT_REPLACING_ACTIONS = ("title", "text", "speaker", "set")


class Preconditions(BaseModel):
    """What the client saw of the edit's target, which is the segment or the field in its first value."""

    model_config = ConfigDict(extra="forbid")

    start: FiniteFloat | None = Field(None, description="The start of the segment, in seconds.")
    end: FiniteFloat | None = Field(None, description="The end of the segment, in seconds.")
    text: str | None = Field(None, description="The title, speaker, field value or cue text.")


class TextConflictError(ConflictError):
    """The text that an edit would replace is not the expected one. It is now `current_text`."""

    def __init__(self, current_text: str) -> None:
        super().__init__("this text was changed elsewhere in the meantime, so yours was not saved")
        self.current_text = current_text


def resolve_segment_at(description: Description, values: Sequence[str], seconds: float) -> list[str]:
    """Return `values` with the first, "shot" or "scene", replaced by the id of that level's segment at `seconds`."""
    level = values[0] if values else ""
    if level not in ("shot", "scene"):
        raise OptionError(f"with at, the first value must be shot or scene, got {level!r}")
    segments: Sequence[Shot | Group] = description.shots if level == "shot" else description.scenes
    index = bisect_right(segments, seconds + _TIME_TOLERANCE_SECONDS, key=lambda segment: float(segment.span.start)) - 1
    if not segments or seconds > description.span.end_exclusive or seconds < 0:
        raise OptionError(f"there is no {level} at {seconds} s")
    return [segments[max(index, 0)].id, *values[1:]]


def check_preconditions(editor: Editor, action: str, values: Sequence[str], expected: Preconditions) -> None:
    """Raise `ConflictError` unless the target of `action` with `values` still has the `expected` values."""
    segment = _find_target_segment(editor, action, values[0])
    if expected.start is not None or expected.end is not None:
        if segment is None:
            raise OptionError(f"expected.start and expected.end need a segment, which this {action} does not name")
        for expected_seconds, time in (
            (expected.start, segment.span.start),
            (expected.end, segment.span.end_exclusive),
        ):
            if expected_seconds is not None and abs(expected_seconds - time) > _TIME_TOLERANCE_SECONDS:
                raise _build_segment_conflict_error()
    if expected.text is None:
        return
    current_text = _get_current_text(editor.description, action, values[0], segment)
    # An empty text has no words to lose, and two clients that typed the same text agree.
    accepted_texts = ["", expected.text, *(values[1:2] if action in _TEXT_REPLACING_ACTIONS else ())]
    if _remove_whitespace(current_text) not in map(_remove_whitespace, accepted_texts):
        raise TextConflictError(current_text) if action in _TEXT_REPLACING_ACTIONS else _build_segment_conflict_error()


def is_redundant_split(description: Description, action: str, values: Sequence[str]) -> bool:
    """Return whether the edit splits at a frame where a shot already starts, as when two clients make the same cut."""
    if action != "split":
        return False
    half_frame_seconds = 1 / (description.media.frame_rate or Fraction(1000)) / 2
    earliest_time, shots = parse_time(values[0], description) - half_frame_seconds, description.shots
    index = bisect_left(shots, earliest_time, key=lambda shot: shot.span.start)
    return index < len(shots) and shots[index].span.start < earliest_time + 2 * half_frame_seconds


def _build_segment_conflict_error() -> ConflictError:
    return ConflictError("this part of the video was changed elsewhere in the meantime, so your change was not made")


def _remove_whitespace(text: str) -> str:
    """Browsers normalise the line breaks in a text field, and a single-line field drops them."""
    return "".join(text.split())


def _find_target_segment(editor: Editor, action: str, target: str) -> Segment | None:
    is_time = action == "scene" and not target[:1].isalpha()
    if action in _ACTIONS_WITHOUT_SEGMENT or target == VIDEO_SEGMENT_ID or is_time:
        return None
    try:
        return editor.get_segment(target)
    except OptionError as error:
        raise _build_segment_conflict_error() from error


def _get_current_text(description: Description, action: str, target: str, segment: Segment | None) -> str:
    """Return the text that `action` depends on. A derived title counts as empty, since no person wrote it."""
    if action == "set":
        # Clearing the field shows which values `target` names, whatever its spelling.
        other_values = join_field_values(set_metadata_field(description.metadata, target, "")[0])
        values = join_field_values(description.metadata)
        return "; ".join(value for name, value in values.items() if name not in other_values)
    if action == "title":
        return getattr(segment or description.metadata, "title", None) or ""
    if isinstance(segment, Cue) and action != "note":
        return (segment.speaker or "") if action == "speaker" else segment.text
    return ""
