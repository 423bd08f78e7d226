"""Detect rolling credits: lines of text that move steadily up or down over a static background."""

import cv2
import numpy as np

from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.analysis.stretches import find_merged_runs
from mp7gen.common.arrays import Array, compute_prefix_sums, find_true_runs
from mp7gen.common.frames import FRAME_WIDTH, Bytes

BLOCK_SECONDS = 0.5  # Frames are classified in blocks, since one frame's motion vectors are noisy.
MIN_STEADY_BLOCKS = 3  # Consecutive blocks that must move in one direction before the text score is computed.
SPEED_RANGE = 0.01, 0.6  # In frame widths per second: a line crosses the frame in one second to one minute.
MIN_MOVING_POINTS = 3  # Grid points. A narrow column of names covers no more.
MAX_HORIZONTAL_SPEED_RATIO = 0.25  # Horizontal over vertical speed of a point on the text.
# Of the vertically moving points. Small text is tracked too poorly to require more.
MIN_SAME_DIRECTION_FRACTION = 2 / 3
# Big Buck Bunny's credits mostly score 2 or more. At this score, the only other detection in the real clips is text.
MIN_TEXT_SCORE = 1.5
NOISE_LEVEL = 6  # Changes of up to this many grey levels are ignored.
STROKE_FLOOR, BACKGROUND_FLOOR = 0.1, 0.3  # In grey levels. They keep the ratios of a blank frame small.
MIN_CREDITS_SECONDS = 2.5  # Set by judgement: a caption that slides in takes less time.
MIN_TEXT_TIME_FRACTION = 0.4  # Of a credits range, since a real tilt may pass a sign.
MAX_GAP_SECONDS = 5.0  # Between two groups of names.

_STROKE_REMOVAL_KERNEL = np.ones((7, 3), np.uint8)


def compute_text_score(before: Bytes, after: Bytes) -> float:
    """Score how much of the change between two luma images is in thin strokes that form horizontal lines."""
    scores = []
    for pair in ((before, after), (255 - before, 255 - after)):  # Light text, then dark text.
        old_background, new_background = (
            cv2.morphologyEx(image, cv2.MORPH_OPEN, _STROKE_REMOVAL_KERNEL).astype(np.int16) for image in pair
        )
        old_strokes, new_strokes = pair[0] - old_background, pair[1] - new_background
        stroke_change_by_row = np.maximum(new_strokes - old_strokes - NOISE_LEVEL, 0).mean(axis=1)
        background_change = np.maximum(abs(new_background - old_background) - NOISE_LEVEL, 0).mean()
        line_structure = abs(np.diff(stroke_change_by_row)).mean() / (stroke_change_by_row.mean() + STROKE_FLOOR)
        scores.append(stroke_change_by_row.mean() / (background_change + BACKGROUND_FLOOR) * line_structure)
    return float(max(scores))


def detect_rolling_text(features: FrameFeatures) -> Array:
    """Flag each frame whose block of BLOCK_SECONDS shows vertically moving text."""
    flags = np.zeros(len(features), bool)
    block_length = max(round(BLOCK_SECONDS / features.intervals.mean()), 2)
    block_starts = np.arange(0, len(features), block_length)
    block_seconds = np.add.reduceat(features.intervals, block_starts)
    velocities = np.add.reduceat(features.flow, block_starts) / block_seconds[:, None]
    speeds = abs(velocities.imag)
    is_vertical = (
        (abs(velocities.real) < MAX_HORIZONTAL_SPEED_RATIO * speeds)
        & (speeds > SPEED_RANGE[0])
        & (speeds < SPEED_RANGE[1])
    )
    up_counts, down_counts = ((is_vertical & (sign * velocities.imag > 0)).sum(axis=1) for sign in (-1, 1))
    for point_counts in (up_counts, down_counts):
        is_dominant = point_counts >= MIN_SAME_DIRECTION_FRACTION * (up_counts + down_counts)
        for first_block, end_block in find_true_runs(is_dominant & (point_counts >= MIN_MOVING_POINTS)):
            if end_block - first_block < MIN_STEADY_BLOCKS:
                continue
            for block in range(first_block, end_block):
                first, speed = block_starts[block], np.median(speeds[block, is_vertical[block]])
                seconds = features.seconds[first : first + block_length]
                # Compare frames between which the text has moved about two rows, so that strokes never overlap.
                compared_seconds = seconds[0] + 2 / FRAME_WIDTH / speed
                frame_offset = min(int(np.searchsorted(seconds, compared_seconds)), len(seconds) - 1)
                text_score = compute_text_score(features.luma[first], features.luma[first + frame_offset])
                flags[first : first + block_length] = text_score > MIN_TEXT_SCORE
    return flags


def find_credits_ranges(flags: Array, is_tilting: Array, durations: Array) -> list[tuple[int, int]]:
    """Return the (first, end) frames of the rolling credits in a shot, given `flags` from `detect_rolling_text`.

    The first and last lines are too little text to detect, so a range includes any adjacent apparent tilt.
    """
    edge_seconds, cumulative_text_seconds = compute_prefix_sums(durations), compute_prefix_sums(durations * flags)
    return [
        (first, end)
        for first, end in find_merged_runs(flags | is_tilting, edge_seconds, MAX_GAP_SECONDS)
        if cumulative_text_seconds[end] - cumulative_text_seconds[first]
        >= max(MIN_CREDITS_SECONDS, MIN_TEXT_TIME_FRACTION * (edge_seconds[end] - edge_seconds[first]))
    ]
