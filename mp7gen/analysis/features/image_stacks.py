"""Operations on stacks of images.

Each stack is passed to OpenCV as one vertically concatenated image, so the call overhead is paid once per stack.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import Bytes, downsample_by_two, stack_vertically


@dataclass(frozen=True)
class ImagePyramid:
    """A stack of frames at each resolution that the features use."""

    luma: Bytes
    half_luma: Bytes
    quarter_luma: Bytes
    half_yuv: Bytes  # With Y, U and V as channels.
    thumbnails: Bytes  # YUV at one eighth of the size.

    @classmethod
    def from_planes(cls, luma: Bytes, u: Bytes, v: Bytes) -> Self:
        half_luma = downsample_by_two(luma)
        merged = cv2.merge([stack_vertically(half_luma), stack_vertically(u), stack_vertically(v)])
        half_yuv = np.asarray(merged, np.uint8).reshape(*half_luma.shape, 3)
        return cls(luma, half_luma, downsample_by_two(half_luma), half_yuv, downsample_by_two(half_yuv, 2))

    def __getitem__(self, frames: slice) -> Self:
        return type(self)(*(stack[frames] for stack in vars(self).values()))


def compute_block_means(stack: Floats, block_size: int) -> Floats:
    """Return the mean of each square block of `block_size` pixels, shape (frames, blocks)."""
    frame_count, _, width = stack.shape
    column_means = np.full(block_size, block_size**-2, np.float32) @ stack.reshape(-1, block_size, width)
    means: Floats = column_means.reshape(-1, block_size) @ np.ones(block_size, np.float32)
    return means.reshape(frame_count, -1)


def crop_and_resize(stack: Bytes, rows: slice, columns: slice) -> Bytes:
    """Crop each image of a (frames, rows, columns) stack to `rows` and `columns`, and resize it back."""
    frame_count, height, width = stack.shape
    cropped = stack[:, rows, columns]
    if cropped.shape == stack.shape:
        return stack
    resized = cv2.resize(stack_vertically(cropped), (width, frame_count * height))
    return np.asarray(resized, np.uint8).reshape(stack.shape)


def compute_row_dots(first: Array, second: Array) -> Floats:
    """Return the dot product of each row of `first` with the same row of `second`."""
    products: Floats = np.vecdot(first, second)
    return products
