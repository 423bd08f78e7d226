"""A sampled frame, with the measurements that the `writing` pass makes once for all the lines in it."""

from typing import NamedTuple

import cv2
import numpy as np

from mp7gen.common.frames import Bytes

THUMBNAIL_SIZE = 96, 54
MIN_LEVEL_DIFFERENCE = 8  # 8-bit levels; smaller differences between thumbnail pixels are noise
MIN_CHANGING_FRACTION, MIN_PLAIN_FRACTION = 0.25, 0.7  # of the thumbnail's pixels


class OcrFrame(NamedTuple):
    """A sampled frame, in colour and in greyscale."""

    interval_start_seconds: float  # the midpoint between the previous frame's time and this one's
    seconds: float
    rgb: Bytes
    grey: Bytes
    thumbnail: Bytes
    is_changing: bool  # much of the picture differs from the previous frame, through camera motion or a cut
    is_plain: bool  # most of the picture has one level, as a title card does


def build_frame(seconds: float, rgb: Bytes, previous: OcrFrame | None) -> OcrFrame:
    grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
    thumbnail = np.asarray(cv2.resize(grey, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA), np.uint8)
    plain_fraction = float(np.mean(np.abs(thumbnail - np.median(thumbnail)) < MIN_LEVEL_DIFFERENCE))
    interval_start, changing_fraction = seconds, 0.0
    if previous:
        interval_start = (previous.seconds + seconds) / 2
        changing_fraction = float(np.mean(cv2.absdiff(thumbnail, previous.thumbnail) >= MIN_LEVEL_DIFFERENCE))
    is_changing, is_plain = changing_fraction > MIN_CHANGING_FRACTION, plain_fraction > MIN_PLAIN_FRACTION
    return OcrFrame(interval_start, seconds, rgb, grey, thumbnail, is_changing, is_plain)
