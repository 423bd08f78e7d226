"""Compute MPEG-7's MotionActivity descriptor from the grid's motion vectors."""

import numpy as np

from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.common.arrays import Floats
from mp7gen.model import MotionActivity

# ISO's thresholds are in pixels, for MPEG-1 motion vectors: frames 352 wide, predicted about ten times per second.
INTENSITY_THRESHOLDS = np.array([3.9, 10.7, 17.1, 32]) * 10 / 352
MIN_DIRECTIONAL_SPEED = 0.0125  # In frame widths per second: about the slowest motion that counts as a pan.


def compute_frame_activity(features: FrameFeatures) -> Floats:
    """Return, shape (frames, 3): the interval in seconds, the standard deviation of vector lengths, and the direction.

    The direction of the mean vector is one of eight sectors, anticlockwise from the right, or -1 if its speed is at
    most MIN_DIRECTIONAL_SPEED.
    """
    mean_velocity = features.velocities.mean(axis=1)
    sector = np.rint(np.angle(mean_velocity.conj()) * 4 / np.pi) % 8
    sector = np.where(abs(mean_velocity) > MIN_DIRECTIONAL_SPEED, sector, -1)
    return np.stack([features.intervals, abs(features.flow).std(axis=1), sector], axis=1, dtype=np.float32)


def compute_shot_activity(part_activities: list[Floats]) -> MotionActivity:
    """Aggregate the output of `compute_frame_activity` for each part of a shot."""
    if not part_activities:
        return MotionActivity(1)
    seconds, length_stds, sectors = np.concatenate(part_activities).T
    intensity = 1 + int(np.searchsorted(INTENSITY_THRESHOLDS, length_stds.sum() / seconds.sum()))
    seconds_by_sector = np.bincount(sectors.astype(int) + 1, seconds, minlength=9)[1:]
    has_dominant_direction = 2 * seconds_by_sector.max() > seconds.sum()
    return MotionActivity(intensity, int(seconds_by_sector.argmax()) if has_dominant_direction else None)
