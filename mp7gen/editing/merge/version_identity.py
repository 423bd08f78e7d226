"""Decide whether two descriptions are of versions of one video, or of different recordings."""

from collections.abc import Iterable, Sequence

import numpy as np

from mp7gen.common.arrays import AnyFloats
from mp7gen.editing.merge.version_passages import SharedPassage, find_shared_passages, list_detected_boundaries
from mp7gen.errors import DescriptionError
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import compute_cosine_similarity, compute_informative_mask
from mp7gen.model import Description, Span, StretchKind

_TIME_TOLERANCE_SECONDS = 0.15
# Unrelated recordings have these in common.
_GENERIC_KINDS = (StretchKind.BLACK, StretchKind.COLOUR_BARS, StretchKind.SNOW, StretchKind.LEADER)
# Threshold on the correlation of two fingerprints' temporal differences. On 22 real single shots, the two halves of a
# shot scored at most 0.12, and a trimmed, regraded copy at another frame rate at least 0.28.
_MIN_MOTION_CORRELATION = 0.22
# Chance correlation is higher with few samples: 3 s takes from one camera position reached 0.9 / sqrt(samples).
_CHANCE_CORRELATION_FACTOR = 1.3
_MIN_CHANGED_CELLS = 8  # A fingerprint with fewer changed cells is considered static.
_MAX_COMPARED_SAMPLES = 2400
_MIN_COMMON_CUT_COUNT = 3  # Two takes may have two cuts in common: after a slate, and before black.
_MAX_TEXTURED_FLATNESS = 0.8  # Flatter images, such as slides, are aligned even if they differ.


def is_same_file(old: Description, new: Description) -> bool:
    """Return whether both describe one file. That is assumed if `old` is from another tool and has no SHA-256."""
    return old.media.sha256 in (None, new.media.sha256)


def is_same_footage(old: Description, new: Description) -> bool:
    """Return whether one video is a version of the other (converted, trimmed or re-edited), not another recording."""
    if old.media.sha256 and old.media.sha256 == new.media.sha256:
        return True
    return is_aligned_version(old, new) or has_same_timing(old, new)


def is_possibly_same_footage(old: Description, new: Description) -> bool:
    """Return `is_same_footage(old, new)`, or compare durations if `old` is from another tool and has no SHA-256."""
    if old.media.sha256:
        return is_same_footage(old, new)
    return not old.span.duration or abs(old.span.end_exclusive - new.span.end_exclusive) <= 1


def is_aligned_version(old: Description, new: Description) -> bool:
    """Return whether the alignment finds more than half of the distinctive content of either video in the other."""
    passages = find_shared_passages(old, new)
    if not passages:
        return False
    if old.media.is_audio_only and new.media.is_audio_only:
        from mp7gen.editing.merge.audio_versions import has_mostly_same_sound

        return has_mostly_same_sound(old, new, [(passage.old_span, passage.new_span) for passage in passages])
    other_take_count = _count_other_take_samples(old, new, passages)
    old_spans, new_spans = [passage.old_span for passage in passages], [passage.new_span for passage in passages]
    for description, spans in ((old, old_spans), (new, new_spans)):
        times = _list_distinctive_times(description)
        if 2 * (np.count_nonzero(_compute_coverage_mask(times, spans)) - other_take_count) > len(times):
            return True
    return False


def _count_other_take_samples(old: Description, new: Description, passages: Sequence[SharedPassage]) -> int:
    """Count the samples in `passages` that only look alike, as two takes from one camera position do.

    Takes have neither the same cuts nor the same motion.
    """
    try:
        old_fingerprint, new_fingerprint = (Fingerprint.from_bytes(video.fingerprint or b"") for video in (old, new))
    except DescriptionError:
        return 0
    common_cut_count = sum(len(passage.anchors) - 2 for passage in passages)
    is_textured = np.median(new_fingerprint.unpack_flatness()) < _MAX_TEXTURED_FLATNESS
    if common_cut_count >= _MIN_COMMON_CUT_COUNT and is_textured:
        return 0
    anchors = np.array([anchor for passage in passages for anchor in passage.anchors], float)
    times = new_fingerprint.start + (np.arange(len(new_fingerprint)) + 0.5) / SAMPLE_RATE
    is_shared = _compute_coverage_mask(times, (passage.new_span for passage in passages))
    new_indices = np.flatnonzero(is_shared[:-2] & is_shared[2:])
    stride = 1 + len(new_indices) // _MAX_COMPARED_SAMPLES
    shared_count, new_indices = int(is_shared.sum()), new_indices[::stride]
    old_times = np.interp(times, anchors[:, 1], anchors[:, 0])
    old_positions = (old_times - old_fingerprint.start) * SAMPLE_RATE - 0.5
    new_deltas = new_fingerprint.unpack_sketches(new_indices + 2) - new_fingerprint.unpack_sketches(new_indices)
    old_deltas = _interpolate_sketches(old_fingerprint, old_positions[new_indices + 2])
    old_deltas -= _interpolate_sketches(old_fingerprint, old_positions[new_indices])
    if min(np.count_nonzero(old_deltas), np.count_nonzero(new_deltas)) < _MIN_CHANGED_CELLS:
        are_both_static = all(np.any(~deltas.any(axis=1)) for deltas in (old_deltas, new_deltas))
        return 0 if are_both_static or not len(new_indices) else shared_count
    # Normalize each sample. Otherwise the cut from a slate that both takes contain would dominate.
    old_deltas, new_deltas = (
        deltas / np.sqrt(np.vecdot(deltas, deltas) + 4)[:, None] for deltas in (old_deltas, new_deltas)
    )
    correlation = compute_cosine_similarity(old_deltas.ravel(), new_deltas.ravel())
    if correlation < max(_MIN_MOTION_CORRELATION, _CHANCE_CORRELATION_FACTOR / max(len(new_indices), 4) ** 0.5):
        return shared_count
    # The motion of a common title sequence may outweigh that of all the other shots.
    cut_indices = times[new_indices].searchsorted([float(shot.span.start) for shot in new.shots[1:]])
    return stride * sum(
        len(old_shot)
        for old_shot, new_shot in zip(np.split(old_deltas, cut_indices), np.split(new_deltas, cut_indices), strict=True)
        # The last two differences of a shot span its cut.
        if min(np.count_nonzero(old_shot[:-2]), np.count_nonzero(new_shot[:-2])) >= _MIN_CHANGED_CELLS
        and compute_cosine_similarity(old_shot[:-2].ravel(), new_shot[:-2].ravel()) < _MIN_MOTION_CORRELATION
    )


def _interpolate_sketches(fingerprint: Fingerprint, positions: AnyFloats) -> AnyFloats:
    """Return the sketches at fractional sample `positions`, because two versions' samples are rarely in phase."""
    lower_indices = np.floor(positions).astype(int)
    first, second = (
        fingerprint.unpack_sketches((lower_indices + step).clip(0, len(fingerprint) - 1)) for step in (0, 1)
    )
    fractions = (positions - lower_indices).round(2)[:, None]
    return np.asarray(first + fractions * (second - first))


def _compute_coverage_mask(times: np.ndarray, spans: Iterable[Span]) -> np.ndarray:
    """Return whether each of the sorted `times` lies in one of `spans`."""
    is_covered = np.zeros(len(times), bool)
    for span in spans:
        start_index, end_index = times.searchsorted([float(span.start), float(span.end_exclusive)])
        is_covered[start_index:end_index] = True
    return is_covered


def _list_distinctive_times(description: Description) -> np.ndarray:
    """Return evenly spaced times in `description`, except those of blank frames, colour bars and leaders."""
    try:
        fingerprint = Fingerprint.from_bytes(description.fingerprint or b"")
    except DescriptionError:
        times = np.arange(float(description.span.start), float(description.span.end_exclusive), 1 / SAMPLE_RATE)
    else:
        sample_indices = np.flatnonzero(compute_informative_mask(fingerprint.unpack_sketches()))
        times = fingerprint.start + (sample_indices + 0.5) / SAMPLE_RATE
    generic_spans = [stretch.span for stretch in description.stretches if stretch.kind in _GENERIC_KINDS]
    return np.asarray(times[~_compute_coverage_mask(times, generic_spans)])


def has_same_timing(old: Description, new: Description) -> bool:
    """Return whether videos of equal duration share 80% of their cuts, or both have no distinctive content.

    This recognises a version whose images changed too much to align, such as a negative and its print.
    """
    if abs(old.span.duration - new.span.duration) > _TIME_TOLERANCE_SECONDS:
        return False
    if not len(_list_distinctive_times(old)) and not len(_list_distinctive_times(new)):
        return True
    old_cuts, new_cuts = (
        np.array([float(boundary.time) for boundary in list_detected_boundaries(description)])
        for description in (old, new)
    )
    if min(len(old_cuts), len(new_cuts)) < 4:
        return False
    nearest_indices = new_cuts.searchsorted(old_cuts - _TIME_TOLERANCE_SECONDS).clip(max=len(new_cuts) - 1)
    shared_cut_count = (abs(new_cuts[nearest_indices] - old_cuts) <= _TIME_TOLERANCE_SECONDS).sum()
    return bool(shared_cut_count >= 0.8 * max(len(old_cuts), len(new_cuts)))
