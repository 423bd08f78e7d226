"""Tone-map HDR, or a film scan's linear light, to SDR BT.709 (BT.2100, BT.2408, BT.1886)."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from av.video.frame import VideoFrame
from numpy.typing import NDArray

from mp7gen.common.frames import Bytes

LINEAR, PQ, HLG = 8, 16, 18  # H.273 transfer characteristics.
WHITE_NITS, HLG_PEAK_NITS, HLG_GAMMA, DISPLAY_GAMMA = 203, 1000, 1.2, 2.4
KNEE = 0.75  # Relative to white. Light below the knee is unchanged, so SDR content inside HDR keeps its colours.
_MAX_16_BIT_VALUE = 65535
# The (x, y) chromaticities of red, green and blue, by H.273 primaries number. The white point is always D65.
_BT709, _BT2020, _DISPLAY_P3, _UNSPECIFIED = 1, 9, 12, 2
_PRIMARIES = {
    _BT709: ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)),
    _BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    _DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}


def needs_tone_mapping(frame: VideoFrame) -> bool:
    return frame.color_trc in (LINEAR, PQ, HLG)


@cache
def _build_rgb_to_xyz_matrix(primaries: int) -> NDArray[Any]:
    x, y = np.array([*_PRIMARIES.get(primaries, _PRIMARIES[_BT709]), (0.3127, 0.3290)]).T
    columns = np.array([x / y, np.ones(4), (1 - x - y) / y])
    colours, white = columns[:, :3], columns[:, 3]
    weights = np.linalg.solve(colours, white)
    return np.asarray(colours * weights)


@cache
def _build_linear_light_table(transfer: int) -> NDArray[np.float32]:
    """Return the linear light for each 16-bit signal value.

    Reference white is 1, but for HLG it is scene light in 0..1.
    """
    signal = np.linspace(0, 1, _MAX_16_BIT_VALUE + 1)
    if transfer == PQ:
        root = signal ** (32 / 2523)
        signal = (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
        signal *= 10000 / WHITE_NITS
    elif transfer == HLG:
        signal = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return signal.astype(np.float32)


@cache
def _build_gamma_table() -> Bytes:
    """Return the 8-bit SDR signal for each 16-bit level of linear light."""
    return np.asarray(np.rint(255 * np.linspace(0, 1, _MAX_16_BIT_VALUE + 1) ** (1 / DISPLAY_GAMMA)), np.uint8)


def apply_tone_mapping(rgb: NDArray[np.uint16], frame: VideoFrame) -> Bytes:
    """Convert 16-bit `rgb` (height, width, 3), in `frame`'s transfer function and primaries, to 8-bit BT.709."""
    transfer, primaries = frame.color_trc, frame.color_primaries
    if primaries == _UNSPECIFIED and transfer != LINEAR:
        primaries = _BT2020
    light: Any = _build_linear_light_table(transfer).take(rgb)
    if transfer == HLG:
        luminance = cv2.transform(light, _build_rgb_to_xyz_matrix(primaries)[1:2])
        gain = cv2.pow(luminance, HLG_GAMMA - 1) * (HLG_PEAK_NITS / WHITE_NITS)
        light = cv2.multiply(light, cv2.merge([gain] * 3))
    to_bt709 = np.linalg.solve(_build_rgb_to_xyz_matrix(_BT709), _build_rgb_to_xyz_matrix(primaries))
    light = np.maximum(cv2.transform(light, to_bt709), 0)
    if transfer != LINEAR:
        # All channels get the gain of the brightest one, so that a highlight keeps its hue.
        red, green, blue = cv2.split(light)
        peak = np.maximum(cv2.max(cv2.max(red, green), blue), KNEE)
        gain = (1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE)) / peak
        light = cv2.multiply(light, cv2.merge([gain] * 3))
    levels = (np.minimum(light, 1) * _MAX_16_BIT_VALUE + 0.5).astype(np.uint16)
    return np.asarray(_build_gamma_table().take(levels), np.uint8)
