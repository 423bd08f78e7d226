"""Select the frames to measure, so that the analysis is independent of the frame rate and of repeated frames.

Each distinct image is selected once, at up to about 30 per second, or 15 in low-motion footage. A *hold* is a run of
frames that repeat one image.
"""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.common.arrays import Array
from mp7gen.common.frames import Bytes, FrameBatch, downsample_by_two, stack_vertically

# In grey levels, for the 8x8 block that changes most. An encoder leaves more noise in a repeated frame when there is
# more motion, so each level is tried. The changes at both ends of a hold must be MIN_HOLD_CHANGE_RATIO times any change
# within it. Chosen on real clips held at 2 and 12 images per second and re-encoded by x264 at CRF 18 to 28.
REPEAT_NOISE_LEVELS, MIN_HOLD_CHANGE_RATIO = (3, 6, 10), 3
# Animation on threes. A longer hold is a pause, unless it is adjacent to another hold.
MAX_ISOLATED_HOLD_SECONDS = 0.13
MAX_HOLD_SECONDS = 1.1  # One image per second. A longer hold is a still, and keeps its frames.
# A hold of this duration between unrelated images is a shot of a fast montage. Its repeats are the evidence for that,
# so they are kept.
FLASH_SHOT_RANGE_SECONDS, MAX_FLASH_SHOT_CORRELATION = (0.09, 0.25), 0.4
MIN_INTERVAL_SECONDS = 0.031  # Keeps every frame at 30 fps, and half at 48, 50 and 60 fps.
# A frame is always kept if its change exceeds this multiple of both its neighbours' changes, plus one grey level.
SPIKE_RATIO = 1.5
# About 15 frames per second suffice if no frame within LOW_MOTION_RADIUS frames is a spike, is blank, or changes by
# these grey levels in one block or on average. Chosen on the real clips, whose scores barely vary from 20 to 48 for a
# block, or from 3 to 8 for the mean.
LOW_MOTION_BLOCK_CHANGE, LOW_MOTION_MEAN_CHANGE, LOW_MOTION_RADIUS, LOW_MOTION_INTERVAL_SECONDS = 48, 8, 2, 0.055
# Nearly blank frames are kept, as the network counts the frames at the end of a fade and in the black after it.
LOW_CONTRAST_LUMA_STD = 12

_CONTEXT_SECONDS = 2 * MAX_HOLD_SECONDS  # Covers a hold and the adjacent hold.
_BATCH_FRAMES = 128


def _compute_block_changes(before: Bytes, after: Bytes) -> Array:
    """Return the mean absolute difference in each 8x8 block, shape (frames, blocks)."""
    differences = cv2.absdiff(stack_vertically(before), stack_vertically(after)).reshape(after.shape)
    return downsample_by_two(differences, 3).reshape(len(after), -1)


def _iter_holds(frames: FrameBatch, changes: Array) -> Iterator[tuple[int, int, float]]:
    """Yield (first frame, end frame, seconds) for each run of repeated frames between two larger changes."""
    seconds = np.append(frames.seconds, frames.seconds[-1])
    changes = np.concatenate([[np.inf], changes[1:], [np.inf]])
    yielded_ranges = set()
    for noise_level in REPEAT_NOISE_LEVELS:
        edges = np.flatnonzero(np.diff(changes < noise_level)) + 1
        starts, ends, max_inner_changes = edges[::2] - 1, edges[1::2], np.maximum.reduceat(changes, edges)[::2]
        durations = seconds[ends] - seconds[starts]
        has_distinct_ends = np.minimum(changes[starts], changes[ends]) >= MIN_HOLD_CHANGE_RATIO * max_inner_changes
        is_hold = has_distinct_ends & (durations <= MAX_HOLD_SECONDS)
        holds = zip(starts[is_hold].tolist(), ends[is_hold].tolist(), durations[is_hold].tolist(), strict=True)
        for first, end, duration in holds:
            # Slow motion changes little per frame but accumulates, so also compare the first and last frames.
            if (first, end) not in yielded_ranges and (
                end - first == 2
                or _compute_block_changes(frames.luma[None, first], frames.luma[None, end - 1]).max() < noise_level
            ):
                yielded_ranges.add((first, end))
                yield first, end, duration


def _is_unrelated_to_neighbours(luma: Bytes, first: int, end: int) -> bool:
    """Return whether frame `first` is unrelated to both frame `first - 1` and frame `end`."""
    compared_frames = [first, *(frame for frame in (first - 1, end) if 0 <= frame < len(luma))]
    # The crop excludes black bars.
    thumbnails = downsample_by_two(luma[compared_frames], 3)[:, 2:-2, 3:-3]
    rows = thumbnails.reshape(len(compared_frames), -1).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1
    return bool((rows[1:] @ rows[0] < MAX_FLASH_SHOT_CORRELATION).all())


def _detect_repeats(frames: FrameBatch, changes: Array) -> Array:
    """Flag each frame that repeats the previous one. `changes` holds each frame's largest block change."""
    holds = list(_iter_holds(frames, changes))
    hold_starts, hold_ends = {first for first, _, _ in holds}, {end for _, end, _ in holds}
    flags = np.zeros(len(frames), bool)
    for first, end, duration in holds:
        if duration <= MAX_ISOLATED_HOLD_SECONDS or end in hold_starts or first in hold_ends:
            has_flash_duration = FLASH_SHOT_RANGE_SECONDS[0] < duration < FLASH_SHOT_RANGE_SECONDS[1]
            if not (has_flash_duration and _is_unrelated_to_neighbours(frames.luma, first, end)):
                flags[first + 1 : end] = True
    return flags


def _detect_spikes(changes: Array) -> Array:
    padded = np.pad(changes, 1)
    flags: Array = changes > SPIKE_RATIO * np.maximum(padded[:-2], padded[2:]) + 1
    return flags


def _compute_min_intervals(max_changes: Array, mean_changes: Array, luma_stds: Array) -> Array:
    """Return, for each frame, the minimum seconds since the last selected frame for it to be selected."""
    is_spike = _detect_spikes(mean_changes)
    needs_full_rate = (
        is_spike
        | _detect_spikes(max_changes)
        | (max_changes >= LOW_MOTION_BLOCK_CHANGE)
        | (mean_changes >= LOW_MOTION_MEAN_CHANGE)
        | (luma_stds < LOW_CONTRAST_LUMA_STD)
    )
    padded_flags = np.pad(needs_full_rate, LOW_MOTION_RADIUS, constant_values=True)
    is_low_motion = ~sliding_window_view(padded_flags, 2 * LOW_MOTION_RADIUS + 1).any(axis=1)
    return np.where(is_spike, -np.inf, np.where(is_low_motion, LOW_MOTION_INTERVAL_SECONDS, MIN_INTERVAL_SECONDS))


class _FrameSelector:
    """Buffer frames, and select or drop each one once _CONTEXT_SECONDS of later frames have arrived."""

    def __init__(self, first_batch: FrameBatch) -> None:
        self._frames = first_batch[:1]
        self._changes = np.zeros((1, 2), np.float32)  # Per frame: the maximum and the mean block change.
        self._decided_count = 0
        self._last_selected_seconds = -np.inf

    def add_batch(self, batch: FrameBatch) -> None:
        self._frames = FrameBatch.concatenate_batches([self._frames, batch])
        block_changes = _compute_block_changes(self._frames.luma[-len(batch) - 1 : -1], batch.luma)
        new_changes = np.stack([block_changes.max(axis=1), block_changes.mean(axis=1)], axis=1)
        self._changes = np.concatenate([self._changes, new_changes])

    def pop_selected_frames(self, *, is_final: bool) -> FrameBatch:
        """Return the newly selected frames. With `is_final`, decide on all buffered frames."""
        frames, seconds = self._frames, self._frames.seconds
        end = len(frames) if is_final else max(int(np.searchsorted(seconds, seconds[-1] - _CONTEXT_SECONDS)) - 1, 0)
        distinct_rows = np.flatnonzero(~_detect_repeats(frames, self._changes[:, 0]))
        is_decidable = (self._decided_count <= distinct_rows) & (distinct_rows < end)
        # The crop excludes black bars.
        luma_stds = frames.luma[:, 20:-16:8, 24:-20:8].std(axis=(1, 2), dtype=np.float32)
        max_changes, mean_changes = self._changes[distinct_rows].T
        min_intervals = _compute_min_intervals(max_changes, mean_changes, luma_stds[distinct_rows])[is_decidable]
        rows = distinct_rows[is_decidable]
        candidates = zip(rows.tolist(), seconds[rows].tolist(), min_intervals.tolist(), strict=True)
        selected_rows = []
        for row, frame_seconds, min_interval in candidates:
            if frame_seconds - self._last_selected_seconds >= min_interval:
                selected_rows.append(row)
                self._last_selected_seconds = frame_seconds
        if is_final and selected_rows[-1:] != [end - 1]:
            selected_rows.append(end - 1)  # The last frame marks the end of the video.
        end = max(end, self._decided_count)
        discard_count = max(int(np.searchsorted(seconds, seconds[end - is_final] - _CONTEXT_SECONDS)) - 2, 0)
        self._frames = frames[discard_count:]
        self._changes = self._changes[discard_count:]
        self._decided_count = end - discard_count
        return frames[np.array(selected_rows, np.int64)]


def select_frames(batches: Iterable[FrameBatch]) -> Iterator[FrameBatch]:
    """Yield batches of the frames to measure, always including the first, the last, and the first after each cut."""
    selector = None
    pending: list[FrameBatch] = []
    for batch in batches:
        if selector is None:
            selector, batch = _FrameSelector(batch), batch[1:]
        if len(batch):
            selector.add_batch(batch)
        pending.append(selector.pop_selected_frames(is_final=False))
        if sum(map(len, pending)) > _BATCH_FRAMES // 2:
            yield FrameBatch.concatenate_batches(pending)
            pending = []
    if selector:
        yield FrameBatch.concatenate_batches([*pending, selector.pop_selected_frames(is_final=True)])
