"""Index keys of an audio fingerprint. A key is the quantised bands and time differences of three salient peaks.

Pairs of peaks have too few distinct values: in 1,000 hours, each would occur thousands of times. The stored side has
few keys, and the query side has many, so that a stored triplet is found even if noise has changed its peaks' ranks.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mp7gen.common.arrays import Integers
from mp7gen.fingerprint.audio.peak_format import BAND_COUNT, AudioFingerprint, Peaks, shift_bands

# Chosen on altered clips of 3 to 10 seconds, for the most correct postings at about 30 stored keys a second.
MAX_SPAN_FRAMES = 40  # From a triplet's first peak, its anchor, to each of its two targets.
_MIN_SPAN_FRAMES = 3  # Closer peaks often belong to one onset, and noise changes their order.
_MAX_ZONE_PEAKS = 48  # The most peaks after an anchor that are considered as targets.
_STEPS = np.array([3, 3, 3, 5, 5], np.float32)  # Three bands, then two differences in frames.
_RADIXES = np.array([1, 1 << 7, 1 << 14, 1 << 21, 1 << 25], np.uint32)
_STORED_MAX_TIER, _STORED_TARGET_COUNT = 1, 3
_QUERY_MAX_TIER, _QUERY_TARGET_COUNT = 3, 9
_BATCH_FRAMES = 1 << 14


@dataclass(frozen=True, slots=True)
class Playback:
    """How a query plays its source: `speed` is source time per query time, and `pitch` is their frequency ratio."""

    speed: float = 1.0
    pitch: float = 1.0


def extract_stored_keys(fingerprint: AudioFingerprint) -> tuple[Integers, Integers]:
    """Return the keys by which `fingerprint` is indexed, and each one's anchor frame."""
    keys: list[Integers] = [np.zeros(0, np.uint32)]
    frames: list[Integers] = [np.zeros(0, np.uint32)]
    for first_frame in range(0, fingerprint.frame_count, _BATCH_FRAMES):
        end_frame = first_frame + _BATCH_FRAMES
        peaks = fingerprint.unpack_peaks(first_frame, end_frame + MAX_SPAN_FRAMES)
        peaks = peaks[peaks.tiers <= _STORED_MAX_TIER]
        triplets = _select_triplets(peaks, end_frame, _STORED_TARGET_COUNT)
        keys.append(_compute_keys(peaks, triplets, (Playback(),))[:, 0])
        frames.append(peaks.frames[triplets[0]].astype(np.uint32))
    return np.concatenate(keys), np.concatenate(frames)


def extract_query_keys(
    fingerprint: AudioFingerprint, first_frame: int, end_frame: int, playbacks: tuple[Playback, ...], *, is_dense: bool
) -> tuple[Integers, Integers]:
    """Return the (n, playbacks) keys to look up for a range of anchor frames, and each row's anchor frame.

    Without `is_dense`, only the stored side's triplets are used. They are a twentieth as many, and find clean copies.
    """
    max_tier, target_count = (
        (_QUERY_MAX_TIER, _QUERY_TARGET_COUNT) if is_dense else (_STORED_MAX_TIER, _STORED_TARGET_COUNT)
    )
    peaks = fingerprint.unpack_peaks(first_frame, end_frame + MAX_SPAN_FRAMES)
    peaks = peaks[peaks.tiers <= max_tier]
    triplets = _select_triplets(peaks, end_frame, target_count)
    return _compute_keys(peaks, triplets, playbacks), peaks.frames[triplets[0]]


def _select_triplets(peaks: Peaks, end_frame: int, target_count: int) -> Integers:
    """Return (3, n) peak indices: each anchor before `end_frame`, with each pair of its most salient targets."""
    anchor_frames = peaks.frames[: peaks.frames.searchsorted(end_frame)]
    zone_starts = peaks.frames.searchsorted(anchor_frames + _MIN_SPAN_FRAMES)
    zone_sizes = peaks.frames.searchsorted(anchor_frames + MAX_SPAN_FRAMES) - zone_starts
    columns = np.arange(np.clip(zone_sizes.max(initial=0), target_count, _MAX_ZONE_PEAKS))
    tiers = peaks.tiers.take(zone_starts[:, None] + columns, mode="clip")
    priorities = np.where(columns < zone_sizes[:, None], tiers, 8) * _MAX_ZONE_PEAKS + columns
    target_columns = np.sort(priorities, axis=1)[:, :target_count] % _MAX_ZONE_PEAKS
    first_slots, second_slots = np.triu_indices(target_count, 1)
    anchors, pairs = np.nonzero(second_slots < zone_sizes[:, None])
    first = zone_starts[anchors] + target_columns[anchors, first_slots[pairs]]
    second = zone_starts[anchors] + target_columns[anchors, second_slots[pairs]]
    is_ordered = peaks.bands[first] <= peaks.bands[second]
    return np.stack([anchors, np.where(is_ordered, first, second), np.where(is_ordered, second, first)])


def _compute_keys(peaks: Peaks, triplets: Integers, playbacks: tuple[Playback, ...]) -> Integers:
    """Return the (triplets, playbacks) keys that the source has if the query plays it with each of `playbacks`."""
    frames = peaks.frames.take(triplets)
    keys = np.zeros((triplets.shape[1], len(playbacks)), np.uint32)
    for terms, values in zip(
        _build_key_terms(playbacks), [*peaks.bands.take(triplets), *(frames[1:] - frames[0])], strict=True
    ):
        keys += terms.take(values, axis=0)
    return keys


@cache
def _build_key_terms(playbacks: tuple[Playback, ...]) -> Integers:
    """Return the (components, values, playbacks) terms of a key, by a peak's band or by a difference in frames."""
    values = np.arange(BAND_COUNT)[:, None]
    bands = np.hstack([shift_bands(values, 1 / playback.pitch) for playback in playbacks])
    differences = values * [playback.speed for playback in playbacks]
    components = np.stack([bands, bands, bands, differences, differences], dtype=np.float32)
    coordinates = ((components + 0.5) / _STEPS[:, None, None]).clip(0, None).astype(np.uint32)
    return np.asarray(coordinates * _RADIXES[:, None, None])
