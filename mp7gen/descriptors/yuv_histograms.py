"""Compute the Y, U and V histograms of frames, and Kim's colour Cauchy distance between them."""

import cv2
import numpy as np

from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import Bytes, downsample_by_two
from mp7gen.model import HISTOGRAM_BINS, HISTOGRAM_TOTAL

CAUCHY_WIDTH = 32  # Kim's parameter a, for histograms that sum to HISTOGRAM_TOTAL.
_BIN_OFFSETS = np.arange(0, 256, HISTOGRAM_BINS, dtype=np.uint8)[:, None]


def compute_yuv_histograms(luma: Bytes, chroma: Bytes) -> Floats:
    """Return Y, U and V histograms, shape (frames, 3, HISTOGRAM_BINS), each scaled to sum to HISTOGRAM_TOTAL."""
    planes = np.concatenate([downsample_by_two(luma)[:, None], chroma], axis=1).reshape(3 * len(luma), -1)
    counts = []
    # Several planes share one 256-bin histogram, with their pixels interleaved. Otherwise similar adjacent pixels would
    # increment the same bin, and each increment would wait for the previous one.
    for first in range(0, len(planes), len(_BIN_OFFSETS)):
        bins = planes[first : first + len(_BIN_OFFSETS)] // np.uint8(len(_BIN_OFFSETS))
        bins += _BIN_OFFSETS[: len(bins)]
        counts.append(cv2.calcHist([cv2.transpose(bins).reshape(1, -1)], [0], None, [256], [0, 256]))
    histograms: Floats = np.concatenate(counts, dtype=np.float32).reshape(-1, HISTOGRAM_BINS)[: len(planes)]
    return histograms.reshape(len(luma), 3, -1) * np.float32(HISTOGRAM_TOTAL / planes.shape[1])


def compute_cauchy_distance(first: Array, second: Array) -> Floats:
    """Return Kim's equation 5 for two arrays of histograms, summed over the last two axes (planes and bins)."""
    differences = np.subtract(first, second, dtype=np.float32) / CAUCHY_WIDTH
    total: Floats = np.log(1 + differences * differences).sum(axis=(-2, -1))
    return total
