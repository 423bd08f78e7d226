"""Batches of small fixed-size frames, which decoding produces and analysis consumes."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mp7gen.model import ANALYSIS_FRAME_SIZE

Bytes = NDArray[np.uint8]

FRAME_WIDTH, FRAME_HEIGHT = ANALYSIS_FRAME_SIZE


def stack_vertically(frames: NDArray[Any]) -> NDArray[Any]:
    """Reshape (frames, rows, ...) to (frames * rows, ...), so that one OpenCV call processes every frame."""
    return frames.reshape(-1, *frames.shape[2:])


def downsample_by_two(frames: NDArray[Any], repeat_count: int = 1) -> NDArray[Any]:
    """Average the 2x2 blocks of `frames`, `repeat_count` times. The shape is (frames, rows, columns[, channels])."""
    image = stack_vertically(frames)
    for _ in range(repeat_count):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image.reshape(len(frames), -1, *image.shape[1:])


def split_channels(frames: Bytes) -> list[Bytes]:
    """Split (frames, rows, columns, channels) into one (frames, rows, columns) array per channel."""
    return [np.asarray(plane, np.uint8).reshape(frames.shape[:3]) for plane in cv2.split(stack_vertically(frames))]


def resize_for_analysis(rgb: Bytes) -> Bytes:
    """Resize an image to `ANALYSIS_FRAME_SIZE`, ignoring its aspect ratio."""
    return np.asarray(cv2.resize(rgb, (FRAME_WIDTH, FRAME_HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)


@dataclass(frozen=True)
class FrameBatch:
    """Frames in presentation order: upright, limited-range BT.601, with any black borders not yet cropped."""

    frame_indices: NDArray[np.int64]  # index in the video; a skipped frame leaves a gap
    seconds: NDArray[np.float64]
    luma: Bytes  # shape (frames, height, width)
    chroma: Bytes  # shape (frames, 2, height / 2, width / 2)

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, selection: slice | NDArray[np.int64]) -> FrameBatch:
        return FrameBatch(
            self.frame_indices[selection], self.seconds[selection], self.luma[selection], self.chroma[selection]
        )

    @classmethod
    def concatenate_batches(cls, batches: list[FrameBatch]) -> FrameBatch:
        if len(batches) == 1:
            return batches[0]
        return cls(
            np.concatenate([batch.frame_indices for batch in batches]),
            np.concatenate([batch.seconds for batch in batches]),
            np.concatenate([batch.luma for batch in batches]),
            np.concatenate([batch.chroma for batch in batches]),
        )

    def to_rgb(self) -> Bytes:
        """Convert the frames to RGB, with shape (frames, rows, columns, 3)."""
        planes = np.concatenate([self.luma.ravel(), self.chroma.swapaxes(0, 1).ravel()]).reshape(-1, self.luma.shape[2])
        return np.asarray(cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420), np.uint8).reshape(*self.luma.shape, 3)
