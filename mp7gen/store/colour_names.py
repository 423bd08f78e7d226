"""Match dominant colours by name or hex value. A colour code has 6 bits each of red, green and blue.

A dominant colour is the mean of a cluster of pixels, and noise moves the borders between clusters. If a whole cluster
took the name of its mean, a shift of one level could rename half of an image. So a cluster is modelled as a Gaussian
distribution of pixels, and counts towards each name by the fraction of that distribution that has the name.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import Floats
from mp7gen.errors import OptionError

COLOUR_NAMES = ("black", "grey", "white", "red", "orange", "brown", "yellow", "green", "cyan", "blue", "purple", "pink")
_SYNONYMS = {"gray": "grey", "violet": "purple", "magenta": "purple", "turquoise": "cyan"}

_MIN_COLOUR_FRACTION = 31 / 4  # A quarter of the image, on DominantColor's scale.
# The standard deviations of a cluster's pixels, in 5-bit steps: of each channel alone, and of all three together.
# Chosen on 446 frames of 12 edited videos. Larger values are more stable, but agree less with the pixels' own names.
_CHANNEL_SIGMA, _BRIGHTNESS_SIGMA = 0.9, 2.0
_MAX_LAB_DISTANCE = 25  # The CIE76 distance within which two colours would be given the same name.


def pack_colour(fraction: int, red: int, green: int, blue: int) -> int:
    """Return a palette entry: a dominant colour's code, followed by 5 bits of its fraction of the image."""
    code = (red >> 2 & 63) << 12 | (green >> 2 & 63) << 6 | blue >> 2 & 63
    return code << 5 | min(max(fraction, 0), 31)


def _build_rgb_table() -> NDArray[np.float64]:
    """Return the RGB values (0 to 1) of a grid with 32 steps per channel, shape (32768, 3)."""
    codes = np.arange(1 << 15)
    return np.stack([codes >> 10, codes >> 5 & 31, codes & 31], axis=-1) / 31


def _build_name_table() -> NDArray[np.intp]:
    """Return the index in `COLOUR_NAMES` of every colour in `_build_rgb_table`."""
    rgb = _build_rgb_table()
    red, green, blue = rgb.T
    value, chroma = rgb.max(axis=1), np.ptp(rgb, axis=1)
    saturation = chroma / np.maximum(value, 1e-9)
    hue = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)) % 360
    is_achromatic = (saturation < 0.18) | (chroma < 0.09)
    is_reddish = (hue < 15) | (hue >= 340)
    rules = [
        ("black", value < 0.17),
        ("white", is_achromatic & (value > 0.82)),
        ("grey", is_achromatic),
        ("pink", (is_reddish & (saturation < 0.5) | (hue >= 315) & ~is_reddish) & (value > 0.7)),
        ("brown", is_reddish & (saturation < 0.45)),
        ("red", is_reddish),
        ("brown", (hue < 45) & ((value < 0.68) | (saturation < 0.45)) | (hue < 55) & (value < 0.55)),
        ("orange", hue < 45),
        ("yellow", (hue < 70) & (value >= 0.55)),
        ("green", hue < 165),
        ("cyan", hue < 192),
        ("blue", hue < 262),
    ]
    return np.select(
        [condition for _, condition in rules],
        [COLOUR_NAMES.index(name) for name, _ in rules],
        COLOUR_NAMES.index("purple"),
    )


def _compute_memberships(is_member: NDArray[np.bool_]) -> Floats:
    """Return, for each colour code, the fraction of a cluster with that mean whose colours pass `is_member`.

    `is_member` has an element for each colour in `_build_rgb_table`.
    """
    cube = is_member.reshape(32, 32, 32).astype(np.float32)
    for axes, sigma in (*(([axis], _CHANNEL_SIGMA) for axis in range(3)), ([0, 1, 2], _BRIGHTNESS_SIGMA)):
        radius = round(3 * sigma)
        weights = np.exp(-0.5 * (np.arange(-radius, radius + 1, dtype=np.float32) / sigma) ** 2)
        padded_cube = np.pad(cube, [(radius, radius) if axis in axes else (0, 0) for axis in range(3)], "edge")
        cube = np.zeros_like(cube)
        for offset, weight in enumerate(weights / weights.sum()):
            window = tuple(slice(offset, offset + 32) if axis in axes else slice(None) for axis in range(3))
            cube += weight * padded_cube[window]
    # Interpolating to 64 steps is much faster than blurring at that size. 32 steps would be a source of instability.
    positions = (4 * np.arange(64) + 1.5) * 31 / 255
    interpolation = (1 - abs(positions[:, None] - np.arange(32))).clip(0).astype(np.float32)
    for _ in range(3):
        cube = np.tensordot(cube, interpolation, (0, 1))
    return cube.ravel()


@cache
def _build_name_memberships() -> list[Floats]:
    name_table = _build_name_table()
    return [_compute_memberships(name_table == name_index) for name_index in range(len(COLOUR_NAMES))]


def is_colour_dominant(memberships: Floats, palettes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Return whether the colour with `memberships` covers a quarter of each image.

    `palettes` holds results of `pack_colour`, shape (dominant colours, images).
    """
    fractions = memberships.take(palettes >> 5) * (palettes & 31).astype(np.float32)
    return np.asarray(fractions.sum(axis=0) >= _MIN_COLOUR_FRACTION)


def compute_colour_flags(palettes: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Return a bit mask per image, with a bit for each of `COLOUR_NAMES` that passes `is_colour_dominant`."""
    is_dominant = [is_colour_dominant(memberships, palettes) for memberships in _build_name_memberships()]
    flags: NDArray[np.int64] = (1 << np.arange(len(COLOUR_NAMES))) @ np.array(is_dominant)
    return flags


def _convert_rgb_to_lab(rgb: NDArray[np.float64]) -> NDArray[np.float64]:
    linear_rgb = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    rgb_to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    xyz = linear_rgb @ rgb_to_xyz.T / rgb_to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def parse_colour_filter(tokens: list[str]) -> tuple[int, Floats | None]:
    """Parse colour names and hex values.

    Return the bit mask of the names, and the memberships of the colours near any hex value (None if there are none).
    """
    name_flags, rgb_values = 0, []
    for token in tokens:
        name = _SYNONYMS.get(token, token)
        if name in COLOUR_NAMES:
            name_flags |= 1 << COLOUR_NAMES.index(name)
        elif hex_match := re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", token):
            digits = hex_match[1] if len(hex_match[1]) == 6 else re.sub("(.)", r"\1\1", hex_match[1])
            rgb_values.append(list(bytes.fromhex(digits)))
        else:
            raise OptionError(
                f"colour must be a hex value such as #1e90ff, or one of {', '.join(COLOUR_NAMES)}, got {token!r}"
            )
    if not rgb_values:
        return name_flags, None
    lab_table = _convert_rgb_to_lab(_build_rgb_table())
    lab_values = _convert_rgb_to_lab(np.array(rgb_values) / 255)
    is_near_by_value = [np.linalg.norm(lab_table - lab, axis=1) < _MAX_LAB_DISTANCE for lab in lab_values]
    return name_flags, _compute_memberships(np.logical_or.reduce(is_near_by_value))
