"""Turn the alignment of two versions of a video into passages with exact times.

The alignment is accurate to a fraction of a fingerprint sample. The cuts that both versions have make it exact.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from operator import itemgetter
from statistics import median_low

from mp7gen.editing.restructuring import round_to_frame
from mp7gen.errors import DescriptionError
from mp7gen.model import Baseline, Boundary, Description, Group, Shot, Span, baseline

Anchor = tuple[Fraction, Fraction]  # the times of one instant in the old version and in the new

# The alignment's largest error: one fingerprint sample.
_ALIGNMENT_TOLERANCE_SECONDS = Fraction(1, 4)
# The alignment shifts a passage's end further to close a gap. A common cut this close to the end overrules it.
_MAX_END_ERROR_SECONDS, _MAX_EXTRAPOLATED_SECONDS = 1, 30
_NEIGHBOUR_CUT_COUNT = 3  # on each side of a cut; their median error corrects its predicted time
_MAX_SPEED_DENOMINATOR = 1001  # PAL speed-up of a 24000/1001 fps film is 1001/960


@dataclass(frozen=True)
class SharedPassage:
    """Continuous footage that both versions have. Time is linear between `anchors`, which include both ends."""

    anchors: tuple[Anchor, ...]

    @property
    def old_span(self) -> Span:
        return Span(self.anchors[0][0], self.anchors[-1][0])

    @property
    def new_span(self) -> Span:
        return Span(self.anchors[0][1], self.anchors[-1][1])

    def map_time(self, time: Fraction) -> Fraction:
        """Return the new version's time for the old version's `time`, clamped to the passage."""
        index = bisect_right(self.anchors, time, key=itemgetter(0))
        if index in (0, len(self.anchors)):
            return self.anchors[max(index - 1, 0)][1]
        (old_start, new_start), (old_end, new_end) = self.anchors[index - 1 : index + 1]
        return new_start + (time - old_start) * (new_end - new_start) / (old_end - old_start)

    def swap_versions(self) -> SharedPassage:
        return SharedPassage(tuple((new_time, old_time) for old_time, new_time in self.anchors))


def list_detected_boundaries(description: Description) -> Sequence[Boundary]:
    """Return the shot boundaries of `description` before manual edits, which the other version does not have."""
    return description.baseline.shots if description.baseline else baseline.extract_boundaries(description)[0]


def find_shared_passages(old: Description, new: Description) -> tuple[SharedPassage, ...]:
    """Return the passages of `old` that `new` has, in the order of `new`; none if a fingerprint is unreadable."""
    return _find_passages_cached(_strip_for_alignment(old), _strip_for_alignment(new))


def _strip_for_alignment(description: Description) -> Description:
    """Return `description` with only the detected shots, and without the parts that do not affect the alignment."""
    boundaries = tuple(list_detected_boundaries(description))
    ends = [*(boundary.time for boundary in boundaries[1:]), description.span.end_exclusive]
    shots = tuple(Shot("", Span(boundary.time, end)) for boundary, end in zip(boundaries, ends, strict=False))
    return replace(
        description,
        scenes=(Group("", description.span, shots),) if shots else (),
        baseline=Baseline(boundaries, (), ()),
        tracks=(),
        originals=(),
    )


@lru_cache(maxsize=1)  # Callers align the same pair twice: to decide whether to merge, and to merge.
def _find_passages_cached(old: Description, new: Description) -> tuple[SharedPassage, ...]:
    from mp7gen.alignment.versions import align_versions
    from mp7gen.editing.merge.audio_versions import align_recordings

    try:
        if old.media.is_audio_only and new.media.is_audio_only:
            return tuple(
                SharedPassage(((old_span.start, new_span.start), (old_span.end_exclusive, new_span.end_exclusive)))
                for old_span, new_span in align_recordings(old, new)
            )
        correspondences = align_versions(old, new)
    except DescriptionError:
        return ()
    old_cuts, new_cuts = (_list_cut_times(description) for description in (old, new))
    # At another frame rate, a cut moves by up to one frame.
    frame_rates = {description.media.frame_rate or Fraction(25) for description in (old, new)}
    cut_tolerance = (Fraction(1, 2) if len(frame_rates) == 1 else 1) / min(frame_rates)
    passages: list[SharedPassage] = []
    for correspondence in correspondences:
        if correspondence.reversed:
            continue
        old_ends = [_to_exact_time(seconds, old, old_cuts) for seconds in correspondence.a_range]
        new_ends = [_to_exact_time(seconds, new, new_cuts) for seconds in correspondence.b_range]
        if old_ends[0] >= old_ends[1] or new_ends[0] >= new_ends[1]:
            continue
        passage = SharedPassage(tuple(zip(old_ends, new_ends, strict=True)))
        if passages and passages[-1].anchors[-1] == passage.anchors[0]:
            passage = SharedPassage(passages.pop().anchors + passage.anchors[1:])
        passages.append(passage)
    if not passages:
        return ()
    longest = max(correspondences, key=lambda correspondence: correspondence.b_range[1] - correspondence.b_range[0])
    speed = Fraction(longest.speed).limit_denominator(_MAX_SPEED_DENOMINATOR)
    return tuple(_anchor_at_cuts(passage, old, old_cuts, new_cuts, speed, cut_tolerance) for passage in passages)


def _list_cut_times(description: Description) -> list[Fraction]:
    """Return the start, the detected cuts and the end. The time of a gradual transition differs between versions."""
    boundaries = list_detected_boundaries(description)[1:]
    cut_times = (boundary.time for boundary in boundaries if not boundary.extent)
    return [description.span.start, *cut_times, description.span.end_exclusive]


def _find_nearest(sorted_times: Sequence[Fraction], time: Fraction) -> Fraction:
    index = bisect_left(sorted_times, time)
    return min(sorted_times[max(index - 1, 0) : index + 1], key=lambda candidate: abs(candidate - time))


def _to_exact_time(seconds: float, description: Description, cut_times: list[Fraction]) -> Fraction:
    """Return the cut that `seconds` is the floating-point value of, or else the nearest frame."""
    cut_time = _find_nearest(cut_times, Fraction(seconds))
    return cut_time if abs(cut_time - seconds) < 1e-3 else round_to_frame(description, Fraction(seconds))


def _iter_common_cuts(
    passage: SharedPassage, old_cuts: list[Fraction], new_cuts: list[Fraction], tolerance: Fraction
) -> Iterator[Anchor]:
    """Yield the cuts inside `passage` that both versions have."""
    (old_start, previous_time), (old_end, new_end) = passage.anchors[0], passage.anchors[-1]
    predictions = [
        (time, predicted_time, error)
        for time in old_cuts[bisect_right(old_cuts, old_start) : bisect_left(old_cuts, old_end)]
        for predicted_time in [passage.map_time(time)]
        if abs(error := _find_nearest(new_cuts, predicted_time) - predicted_time) <= _ALIGNMENT_TOLERANCE_SECONDS
    ]
    for index, (time, predicted_time, _) in enumerate(predictions):
        neighbours = predictions[max(index - _NEIGHBOUR_CUT_COUNT, 0) : index + _NEIGHBOUR_CUT_COUNT + 1]
        corrected_time = predicted_time + median_low(error for *_, error in neighbours)
        new_time = _find_nearest(new_cuts, corrected_time)
        if abs(new_time - corrected_time) <= tolerance and previous_time < new_time < new_end:
            yield time, (previous_time := new_time)


def _anchor_at_cuts(
    passage: SharedPassage,
    old: Description,
    old_cuts: list[Fraction],
    new_cuts: list[Fraction],
    speed: Fraction,
    tolerance: Fraction,
) -> SharedPassage:
    """Return `passage` with an anchor at each common cut, and its ends in `old` recomputed from the nearest one.

    An edit leaves a cut only in the new version, so an end is less precise in the old version.
    """
    start, end = passage.anchors[0], passage.anchors[-1]
    inner_anchors = list(_iter_common_cuts(passage, old_cuts, new_cuts, tolerance))
    references = inner_anchors or [anchor for anchor in (start, end) if anchor[0] in old_cuts and anchor[1] in new_cuts]
    if not references:
        return passage

    def refine_end(anchor: Anchor, reference: Anchor) -> Anchor:
        old_time = reference[0] + (anchor[1] - reference[1]) * speed
        is_near_cut = inner_anchors and abs(anchor[1] - reference[1]) <= _MAX_EXTRAPOLATED_SECONDS
        max_error = _MAX_END_ERROR_SECONDS if is_near_cut else _ALIGNMENT_TOLERANCE_SECONDS
        is_correction = tolerance < abs(old_time - anchor[0]) <= max_error
        return (round_to_frame(old, old_time), anchor[1]) if is_correction else anchor

    if inner_anchors or len(references) == 1:
        start, end = refine_end(start, references[0]), refine_end(end, references[-1])
    inner_anchors = [anchor for anchor in inner_anchors if start[0] < anchor[0] < end[0]]
    return SharedPassage((start, *inner_anchors, end)) if start[0] < end[0] else passage
