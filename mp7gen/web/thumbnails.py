"""The thumbnail type, and the placeholders that are rendered from ColorLayout descriptors for an offline video."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from mp7gen.common.frames import Bytes
from mp7gen.descriptors.color_layout import to_image
from mp7gen.model import ColorLayout, Description, Media

MAX_THUMBNAILS_PER_PAGE = 2400  # A storyboard exceeds it only to give every shot one thumbnail.
PLACEHOLDER_LONGEST_SIDE = 32
DEFAULT_ASPECT_RATIO = 16 / 9


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """A small image of the frame at `seconds`. `uri` is a data URI or a server URL."""

    uri: str
    seconds: float
    aspect_ratio: float
    colour_bands: tuple[str, ...]  # Mean colours of horizontal bands, from top to bottom.
    is_placeholder: bool = False


def compute_colour_bands(rgb: Bytes) -> tuple[str, ...]:
    """Return the mean colours of four horizontal bands of `rgb`, from top to bottom, as "#rrggbb"."""
    return tuple(f"#{band.tobytes().hex()}" for band in cv2.resize(rgb, (1, 4), interpolation=cv2.INTER_AREA))


def find_color_layouts(description: Description, seconds: Sequence[float]) -> list[ColorLayout | None]:
    """For each time in `seconds`, return the ColorLayout of the nearest keyframe in the same shot, or None."""
    shots = sorted(description.shots, key=lambda shot: shot.span)
    shot_starts = [float(shot.span.start) for shot in shots]
    nearest_layouts = []
    for time in seconds:
        keyframes = shots[max(bisect_right(shot_starts, time) - 1, 0)].keyframes if shots else ()
        layout_by_distance = {
            abs(float(keyframe.span.start) - time): keyframe.color_layout
            for keyframe in keyframes
            if keyframe.color_layout
        }
        nearest_layouts.append(layout_by_distance[min(layout_by_distance)] if layout_by_distance else None)
    return nearest_layouts


def render_placeholder(layout: ColorLayout, media: Media) -> Bytes:
    """Return a small RGB image reconstructed from `layout`, with the aspect ratio of `media`."""
    aspect_ratio = get_aspect_ratio(media)
    width, height = (
        max(1, round(PLACEHOLDER_LONGEST_SIDE * min(1, ratio))) for ratio in (aspect_ratio, 1 / aspect_ratio)
    )
    return to_image(layout, width, height)


def get_aspect_ratio(media: Media) -> float:
    return float(media.aspect or (media.width / media.height if media.width and media.height else DEFAULT_ASPECT_RATIO))


def compute_page_aspect_ratio(thumbnails: Sequence[Thumbnail | None]) -> float:
    """Return the median aspect ratio of `thumbnails`, clamped. A page uses it for all of its frames."""
    aspect_ratios = sorted(thumbnail.aspect_ratio for thumbnail in thumbnails if thumbnail) or [DEFAULT_ASPECT_RATIO]
    return clamp_aspect_ratio(aspect_ratios[len(aspect_ratios) // 2])


def clamp_aspect_ratio(aspect_ratio: float) -> float:
    return round(min(max(aspect_ratio, 0.4), 3), 3)
