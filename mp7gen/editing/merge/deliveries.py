"""Merge two descriptions of one file that were edited independently, such as two cataloguers' deliveries."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from mp7gen.editing.merge.manual_edits import IMPORTS_SETTING
from mp7gen.editing.restructuring import apply_boundaries, can_edit_boundaries, clamp_transitions
from mp7gen.model import Boundary, Description, Metadata, baseline
from mp7gen.model.segments import get_title_and_annotations, iter_segments
from mp7gen.mpeg7.profile import is_mp7gen_tool
from mp7gen.timecode import format_clock_time

_SAME_BOUNDARY_FRAMES = 2  # Two manual boundaries this close are one boundary, which was placed differently.


def can_replace_delivery(stored: Description, incoming: Description) -> bool:
    """Return whether replacing `stored`, which is unchanged since its import, with `incoming` discards no work.

    That is so if `stored` has no manual content, or if `incoming` was made by editing a copy of `stored`.
    """
    if not (baseline.has_annotations(stored) or baseline.has_manual_edits(stored)):
        return True
    stored_imports, incoming_imports = (
        set(dict(description.settings).get(IMPORTS_SETTING, "").split()) for description in (stored, incoming)
    )
    if is_mp7gen_tool(stored.tool):
        return bool(stored_imports) and stored_imports <= incoming_imports
    return stored.metadata in (Metadata(), incoming.metadata) and _collect_texts(stored) <= _collect_texts(incoming)


def _collect_texts(description: Description) -> set[str]:
    return {text for segment in iter_segments(description) for text in get_title_and_annotations(segment)}


def find_dropped_boundaries(merged: Description, delivery: Description) -> list[Boundary]:
    """Return the shot boundaries that were added manually to `delivery`, and that `merged` lacks.

    `merge_manual_edits` preserves an edited shot whole, which drops a boundary that the other delivery added inside it.
    """
    if not (can_edit_boundaries(merged) and can_edit_boundaries(delivery)):
        return []
    shots, _ = baseline.extract_boundaries(merged)
    return [boundary for boundary in _find_added_boundaries(delivery) if _can_insert(merged, shots, boundary)]


def select_annotated_boundaries(
    boundaries: Iterable[Boundary], incoming: Description, stored: Description
) -> list[Boundary]:
    """Return those `boundaries` of `incoming` that start a shot with a title or an annotation that `stored` lacks.

    They cannot be boundaries that were imported and then deleted, because a join keeps the text of both shots.
    """
    stored_texts = _collect_texts(stored)
    annotated_ids = {shot.id for shot in incoming.shots if not stored_texts.issuperset(get_title_and_annotations(shot))}
    return [boundary for boundary in boundaries if boundary.id in annotated_ids]


def insert_boundaries(description: Description, boundaries: Iterable[Boundary]) -> Description:
    """Return `description` with its shots split at those `boundaries` that it lacks."""
    if not can_edit_boundaries(description):
        return description
    shots, scenes = baseline.extract_boundaries(description)
    for boundary in boundaries:
        if _can_insert(description, shots, boundary):
            insort(shots, replace(boundary, id=None), key=lambda shot: shot.time)
    return apply_boundaries(description, clamp_transitions(shots, description.span), scenes)


def _can_insert(description: Description, shots: Sequence[Boundary], boundary: Boundary) -> bool:
    tolerance = _SAME_BOUNDARY_FRAMES / (description.media.frame_rate or Fraction(25))
    index = bisect_left(shots, boundary.time, key=lambda shot: shot.time)
    is_new = all(abs(shot.time - boundary.time) > tolerance for shot in shots[max(index - 1, 0) : index + 1])
    return is_new and index > 0 and boundary.time < description.span.end_exclusive


def format_dropped_boundaries_warning(boundaries: Sequence[Boundary]) -> str | None:
    """Return the warning that names the `boundaries` that were not imported, or None if there are none."""
    if not boundaries:
        return None
    times = ", ".join(format_clock_time(boundary.time) for boundary in boundaries)
    return f"its cuts at {times} were not imported, because the stored shots there were edited; add them with `split`"


def _find_added_boundaries(description: Description) -> Sequence[Boundary]:
    """Return the shot boundaries that are not in the baseline, either at their time or, if moved, by their id."""
    if description.baseline is None:
        return ()
    detected_times = {boundary.time for boundary in description.baseline.shots}
    detected_ids = {boundary.id for boundary in description.baseline.shots}
    shots, _ = baseline.extract_boundaries(description)
    return [shot for shot in shots if shot.time not in detected_times and shot.id not in detected_ids]
