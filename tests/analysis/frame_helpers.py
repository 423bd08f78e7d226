"""Modify generated RGB images, and convert them to frame batches and features without the cost of encoding a video."""

from fractions import Fraction

import cv2
import numpy as np

from mp7gen.analysis.features.frame_features import FrameFeatures, extract_features
from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, FrameBatch
from mp7gen.model import Span
from tests import synthetic_video

ASPECT_RATIO = synthetic_video.WIDTH / synthetic_video.HEIGHT


def to_uint8(values):
    return np.clip(values, 0, 255).astype(np.uint8)


def add_actor(images, offsets):
    """Overlay a textured ellipse on each of `images`, shifted horizontally by `offsets` pixels."""
    actor = synthetic_video.make_shot_frames(9, 1)[0]
    mask = np.zeros((synthetic_video.HEIGHT, synthetic_video.WIDTH, 1), np.uint8)
    cv2.ellipse(mask, (128, 110), (40, 70), 0, 0, 360, 1, -1)
    shifts = (np.float32([[1, 0, offset], [0, 1, 0]]) for offset in offsets)
    layers = (
        cv2.warpAffine(np.dstack([actor, mask]), shift, (synthetic_video.WIDTH, synthetic_video.HEIGHT))
        for shift in shifts
    )
    return [np.where(layer[..., 3:], layer[..., :3], image) for image, layer in zip(images, layers, strict=True)]


def make_batch(images, frame_rate=25):
    resized = (cv2.resize(image, (FRAME_WIDTH, FRAME_HEIGHT), interpolation=cv2.INTER_AREA) for image in images)
    planes = np.stack([cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420) for image in resized])
    frame_indices = np.arange(len(planes))
    chroma = planes[:, FRAME_HEIGHT:].reshape(-1, 2, FRAME_HEIGHT // 2, FRAME_WIDTH // 2)
    return FrameBatch(frame_indices, frame_indices / frame_rate, planes[:, :FRAME_HEIGHT].copy(), chroma)


def compute_features(images, frame_rate=25):
    return FrameFeatures.concatenate_batches(list(extract_features([make_batch(images, frame_rate)], ASPECT_RATIO)))


def make_span(first, end):
    """Return the span of the frames from `first` to `end` at 25 frames per second."""
    return Span(Fraction(int(first), 25), Fraction(int(end), 25))
