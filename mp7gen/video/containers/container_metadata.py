"""The metadata that a container declares for one video stream."""

from fractions import Fraction
from typing import NamedTuple


class Crop(NamedTuple):
    """The visible region of a stored frame, in pixels."""

    left: Fraction | int
    top: Fraction | int
    width: Fraction | int
    height: Fraction | int


class ContainerMetadata(NamedTuple):
    """Header fields of one video stream. A field is None if the container does not declare it."""

    stored_size: tuple[int, int] | None = None  # (width, height) of a whole stored frame.
    crop: Crop | None = None
    aspect: Fraction | None = None  # Display aspect ratio of the visible region.
    timecode_rate: int | None = None  # Frames per timecode second.
