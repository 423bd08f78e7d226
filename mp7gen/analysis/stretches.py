"""Detect stretches without programme content: black, colour bars, snow and countdown leader."""

from collections.abc import Iterator

import cv2
import numpy as np

from mp7gen.analysis.features.frame_features import MAX_BLACK_LUMA, FrameFeatures
from mp7gen.common.arrays import Array, find_true_runs
from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, Bytes, downsample_by_two
from mp7gen.model import StretchKind

MIN_STRETCH_SECONDS = 0.4  # Longer than the black in the middle of a quick fade.

# The remaining thresholds were set by inspecting generated examples, and so that no real clip is mislabelled.
MAX_BLACK_LUMA_RANGE = 4  # Grey levels between 8x8 blocks. The darkest real frames have a larger range.
MAX_BRIGHT_PIXEL_FRACTION = 0.001  # In a black frame. The smallest title has more bright pixels.
# Titles lie within TITLE_ROWS. A burnt-in timecode counter lies above or below them.
TITLE_ROWS, MAX_COUNTER_HEIGHT = slice(FRAME_HEIGHT // 4, FRAME_HEIGHT * 7 // 10), FRAME_HEIGHT // 4

# The directions in U and V of yellow, cyan, green, magenta, red and blue.
_BAR_HUE_ANGLES = np.radians([170.8, -71.4, -128.3, 51.7, 108.6, -9.2])
_BAR_HUE_VECTORS = np.stack([np.cos(_BAR_HUE_ANGLES), np.sin(_BAR_HUE_ANGLES)]).astype(np.float32)
MIN_BAR_SATURATION = 25  # A quarter of the saturation of 75% bars, to allow for faded tape.
MIN_HUE_COSINE = 0.95  # The cosine of 18 degrees.
MAX_BAR_VERTICAL_CHANGE = 0.25  # Chroma difference between two rows of a bar, relative to its saturation.
MIN_BAR_WIDTH_FRACTION = 0.05  # Each of eight pillarboxed bars covers 0.09 of the width.

MIN_SNOW_PIXEL_STD = 3.0  # In grey levels, after downscaling has averaged the noise.
MAX_SNOW_BLOCK_STD_RATIO = 0.35  # Standard deviation of 8x8 blocks over that of pixels: 1/8 for white noise.
# Mean absolute deviation over standard deviation: 0.8 for noise, less for text or a flock of birds.
MIN_SNOW_DEVIATION_RATIO = 0.7
MAX_SNOW_CHROMA = 10  # Distance of U and V from neutral.
MAX_SNOW_CORRELATION = 0.3  # Between successive frames, and between rows. More indicates image content.
# At a low bit rate, an encoder predicts some snow frames from the previous one, but not most.
MIN_SNOW_FRAME_FRACTION = 0.5

RING_RADII = np.arange(16, 40)  # In pixel rows.
MIN_RING_CONTRAST = 12  # Grey levels across the line of a countdown's ring.
# The largest contrast of a plain background, and the fraction of the sampled pixels that must be background.
MAX_BACKGROUND_CONTRAST, MIN_BACKGROUND_FRACTION = 4, 0.4
MIN_RING_FRACTION = 0.85  # The part of the ring that must be visible: the cross-hairs and the sweep hand hide some.
MIN_DIGIT_CHANGE = 6  # Mean change in grey levels inside the ring when the digit changes.
# Digits change every foot of film in Academy leader, and every second in SMPTE leader.
DIGIT_INTERVAL_RANGE_SECONDS = 0.55, 1.1
MIN_DIGIT_INTERVAL_COUNT = 2  # Intervals in that range, which must also be at least half of all intervals.


def find_merged_runs(flags: Array, edge_seconds: Array, max_gap_seconds: float) -> list[tuple[int, int]]:
    """Return the (first, end) indices of each run of true `flags`, merging runs at most `max_gap_seconds` apart.

    `edge_seconds` holds the start time of each flag's frame, followed by the end time of the last.
    """
    runs: list[tuple[int, int]] = []
    for first, end in find_true_runs(flags):
        if runs and edge_seconds[first] - edge_seconds[runs[-1][1]] <= max_gap_seconds:
            first, _ = runs.pop()
        runs.append((first, end))
    return runs


def is_black(features: FrameFeatures) -> Array:
    """Flag each frame that is dark and uniform, without even a small title. A burnt-in counter is ignored."""
    flags = np.zeros(len(features), bool)
    middle_blocks = features.thumbnails[:, 3:6, :, 0].reshape(len(features), -1)
    dark_frames = np.flatnonzero(
        (middle_blocks.max(axis=1) < MAX_BLACK_LUMA) & (np.ptp(middle_blocks, axis=1) <= MAX_BLACK_LUMA_RANGE)
    )
    if not len(dark_frames):
        return flags
    luma = downsample_by_two(features.luma[dark_frames])
    bright_fraction_by_row = (luma >= MAX_BLACK_LUMA).sum(axis=2).repeat(2, axis=1) / (2 * luma[0].size)
    is_counter_row = bright_fraction_by_row > 0
    is_counter_row[:, TITLE_ROWS] = False
    # Thumbnails have their black bars cropped, so the counter's rows in them are only approximate.
    dilated_rows = cv2.dilate(is_counter_row.view(np.uint8), np.ones((1, 17), np.uint8))
    is_near_counter = dilated_rows.reshape(len(dark_frames), -1, 8).max(axis=2) > 0
    is_near_counter[:, 3:6] = False
    blocks = np.where(
        is_near_counter[..., None], middle_blocks[dark_frames, :1, None], features.thumbnails[dark_frames, ..., 0]
    )
    flags[dark_frames] = (
        (np.ptp(blocks, axis=(1, 2)) <= MAX_BLACK_LUMA_RANGE)
        & (bright_fraction_by_row[:, TITLE_ROWS].sum(axis=1) < MAX_BRIGHT_PIXEL_FRACTION)
        & (is_counter_row.sum(axis=1) <= MAX_COUNTER_HEIGHT)
    )
    return flags


def is_colour_bars(chroma: Bytes) -> Array:
    """Flag each frame whose upper half has vertical bars of all six primary and secondary colours."""
    height = chroma.shape[2]
    upper, lower = (chroma[:, :, row].astype(np.float32) - 128 for row in (height // 4, height // 2))
    saturation = np.sqrt(np.square(upper).sum(axis=1))
    vertical_change = np.sqrt(np.square(upper - lower).sum(axis=1))
    is_vertical_bar = (vertical_change < MAX_BAR_VERTICAL_CHANGE * saturation) & (saturation > MIN_BAR_SATURATION)
    hue_matches = _BAR_HUE_VECTORS.T @ upper > MIN_HUE_COSINE * saturation[:, None]
    width_fraction_by_hue = (hue_matches & is_vertical_bar[:, None]).mean(axis=2, dtype=np.float32)
    flags: Array = width_fraction_by_hue.min(axis=1) > MIN_BAR_WIDTH_FRACTION
    return flags


def _crop_centres(luma: Bytes) -> Array:
    """Return every fourth row of the centre of each frame, which excludes black bars and counters."""
    rows = slice(FRAME_HEIGHT * 3 // 10, FRAME_HEIGHT * 7 // 10, 4)
    columns = slice(FRAME_WIDTH * 3 // 10, FRAME_WIDTH * 7 // 10)
    return luma[:, rows, columns].astype(np.float32)


def is_snow(features: FrameFeatures, centre_crops: Array) -> Array:
    """Flag each frame that is colourless noise: uniform at a large scale, and uncorrelated between rows and frames.

    `centre_crops` is the output of `_crop_centres` for the previous frame, followed by that for `features`.
    """
    rows = centre_crops - centre_crops.mean(axis=2, keepdims=True)
    flattened = rows.reshape(len(rows), -1)
    power = np.vecdot(flattened[1:], flattened[1:])
    row_covariance = np.vecdot(rows[1:, 1:], rows[1:, :-1]).sum(axis=1)
    frame_covariance = np.vecdot(flattened[1:], flattened[:-1])
    pixel_std = np.sqrt(power / flattened.shape[1])
    block_std = features.thumbnails[:, 2:-2, :, 0].std(axis=(1, 2), dtype=np.float32)
    chroma_offset = abs(features.thumbnails[:, 5, 8, 1:].astype(int) - 128).max(axis=1)
    is_dense = abs(flattened[1:]).mean(axis=1) > MIN_SNOW_DEVIATION_RATIO * pixel_std
    flags: Array = (
        (pixel_std > MIN_SNOW_PIXEL_STD)
        & (block_std < MAX_SNOW_BLOCK_STD_RATIO * pixel_std)
        & is_dense
        & (chroma_offset < MAX_SNOW_CHROMA)
    )
    flags &= np.maximum(row_covariance, frame_covariance) < MAX_SNOW_CORRELATION * power
    return flags


def _compute_spoke_pixels(aspect_ratio: float) -> Array:
    """Return flat pixel indices, shape (spokes, radii), along radial lines that avoid the cross-hairs."""
    angles = (np.arange(20)[:, None] + 0.5) * np.pi / 10
    rows = (FRAME_HEIGHT - 1) / 2 + RING_RADII * np.sin(angles)
    columns = (FRAME_WIDTH - 1) / 2 + RING_RADII * np.cos(angles) * FRAME_WIDTH / FRAME_HEIGHT / aspect_ratio
    columns = np.clip(columns, 0, FRAME_WIDTH - 1)
    pixels: Array = np.rint(rows).astype(int) * FRAME_WIDTH + np.rint(columns).astype(int)
    return pixels


def has_ring(luma: Bytes, spoke_pixels: Array) -> Array:
    """Flag each frame that has a centred circle on a plain background."""
    levels = luma.reshape(len(luma), -1).take(spoke_pixels, axis=1).astype(np.int16)
    gradients = abs(levels[..., 2:] - levels[..., :-2])
    flags: Array = (gradients <= MAX_BACKGROUND_CONTRAST).mean(axis=(1, 2)) > MIN_BACKGROUND_FRACTION
    edges = gradients[flags] > MIN_RING_CONTRAST
    dilated_edges = edges[..., :-2] | edges[..., 1:-1] | edges[..., 2:]  # Allows for gate weave.
    edge_fraction_by_radius = dilated_edges.mean(axis=1)
    has_circular_edge = edge_fraction_by_radius.max(axis=1) >= MIN_RING_FRACTION
    has_plain_radius = edge_fraction_by_radius.min(axis=1) <= 1 - MIN_RING_FRACTION
    flags[flags] = has_circular_edge & has_plain_radius
    return flags


class StretchDetector:
    """Classify each measured frame as it arrives, and convert the runs of flags to stretches at the end."""

    def __init__(self, aspect_ratio: float) -> None:
        self._spoke_pixels = _compute_spoke_pixels(aspect_ratio)
        self._previous_centre_crop: Array | None = None
        self._batch_results: list[tuple[Array, ...]] = []

    def add_frames(self, features: FrameFeatures) -> None:
        centre_crops = _crop_centres(features.luma)
        previous_crop = centre_crops[-1:] if self._previous_centre_crop is None else self._previous_centre_crop
        centre_crops = np.concatenate([previous_crop, centre_crops])
        self._previous_centre_crop = centre_crops[-1:]
        black = is_black(features)
        flags = (
            black,
            is_colour_bars(features.chroma),
            is_snow(features, centre_crops) & ~black,
            has_ring(features.luma, self._spoke_pixels),
        )
        centre_changed = abs(np.diff(centre_crops, axis=0)).mean(axis=(1, 2)) > MIN_DIGIT_CHANGE
        self._batch_results.append((features.frame_indices.copy(), features.seconds.copy(), *flags, centre_changed))

    def iter_stretches(self, end_seconds: float) -> Iterator[tuple[int, int, StretchKind]]:
        """Yield (first frame, end frame, kind) for each stretch. `end_seconds` is the end time of the video."""
        columns = map(np.concatenate, zip(*self._batch_results, strict=True))
        frame_indices, seconds, black, bars, snow, ring, centre_changed = columns
        frame_indices = np.append(frame_indices, frame_indices[-1] + 1).tolist()
        edge_seconds = np.append(seconds, end_seconds)
        runs_by_kind = {
            StretchKind.BLACK: find_true_runs(black),
            StretchKind.COLOUR_BARS: find_true_runs(bars),
            StretchKind.SNOW: [
                (first, end)
                for first, end in find_merged_runs(snow, edge_seconds, MIN_STRETCH_SECONDS)
                if snow[first:end].mean() > MIN_SNOW_FRAME_FRACTION
            ],
            StretchKind.LEADER: [
                (first, end)
                for first, end in find_merged_runs(ring, edge_seconds, DIGIT_INTERVAL_RANGE_SECONDS[1])
                if (ring[first:end] | black[first:end]).mean() > MIN_RING_FRACTION
                and _has_countdown_timing(seconds[first:end], ring[first:end] & centre_changed[first:end])
            ],
        }
        for kind, runs in runs_by_kind.items():
            for first, end in runs:
                if end - first == len(seconds) or edge_seconds[end] - edge_seconds[first] >= MIN_STRETCH_SECONDS:
                    yield frame_indices[first], frame_indices[end], kind


def _has_countdown_timing(seconds: Array, centre_changed: Array) -> bool:
    """Return whether a ring's centre changes at a countdown's rate, unlike that of a static circle such as a logo."""
    intervals = np.diff(seconds[[first for first, _ in find_true_runs(centre_changed)]])
    min_interval, max_interval = DIGIT_INTERVAL_RANGE_SECONDS
    matching_count = np.count_nonzero((intervals > min_interval) & (intervals < max_interval))
    return bool(matching_count >= max(MIN_DIGIT_INTERVAL_COUNT, len(intervals) / 2))
