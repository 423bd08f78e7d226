"""Metrics of agreement between two segmentations of a video into scenes, each given as its scenes' start times."""

import numpy as np


def _compute_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the matrix of overlaps between the intervals of two ascending arrays of edges."""
    return (np.minimum.outer(first[1:], second[1:]) - np.maximum.outer(first[:-1], second[:-1])).clip(0)


def compute_coverage_f_score(
    detected_starts: list[float], expected_starts: list[float], shot_middles: list[float]
) -> float:
    """Return Vendrig and Worring's measure, counted in shots: the harmonic mean of coverage and one minus overflow."""
    expected_edges, detected_edges = (
        np.unique(np.searchsorted(shot_middles, [*starts, np.inf])) for starts in (expected_starts, detected_starts)
    )
    overlaps, sizes = _compute_overlaps(expected_edges, detected_edges), np.diff(expected_edges)
    neighbours = np.eye(len(sizes), k=1) + np.eye(len(sizes), k=-1)
    overflow = ((neighbours @ overlaps) * (overlaps > 0)).sum(axis=1) / (neighbours @ sizes).clip(1)
    coverage, one_minus_overflow = overlaps.max(axis=1).sum() / sizes.sum(), 1 - overflow @ sizes / sizes.sum()
    return float(2 * coverage * one_minus_overflow / (coverage + one_minus_overflow))


def compute_mean_iou(detected_starts: list[float], expected_starts: list[float], end: float) -> float:
    """Return each scene's best temporal IoU with a scene of the other segmentation, averaged over both directions."""
    expected_edges, detected_edges = np.array([*expected_starts, end]), np.array([*detected_starts, end])
    overlaps = _compute_overlaps(expected_edges, detected_edges)
    ious = overlaps / (np.add.outer(np.diff(expected_edges), np.diff(detected_edges)) - overlaps)
    return float(np.mean([ious.max(axis=axis).mean() for axis in (0, 1)]))
