"""Degrade a whole programme with film and tape artefacts, black bars, frame repetition and compression."""

from fractions import Fraction

import av
import cv2
import numpy as np

from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, FrameBatch, downsample_by_two
from training.source_clips import FrameLabels
from training.synthetic_shots import (
    BLACK,
    WHITE,
    Rng,
    apply_gain_and_offset,
    expand_per_frame,
    render_text_mask,
    sample_colour,
    sample_log_uniform,
)


def _add_film_artefacts(images: np.ndarray, rng: Rng) -> np.ndarray:
    weave_std, mean_dust_count = rng.uniform(0, 0.5), rng.uniform(0, 3)
    for image in images:
        shift = np.array([[1, 0, rng.normal(0, weave_std)], [0, 1, rng.normal(0, weave_std)]])
        image[:] = cv2.warpAffine(image, shift, (FRAME_WIDTH, FRAME_HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        for _ in range(rng.poisson(mean_dust_count)):
            position = int(rng.integers(FRAME_WIDTH)), int(rng.integers(FRAME_HEIGHT))
            cv2.circle(image, position, int(rng.choice([0, 1, 1, 2])), (float(rng.choice([0, 210])), 0, 0), -1)
    images *= expand_per_frame(rng.normal(1, rng.uniform(0, 0.09), len(images)))
    return images


def _add_black_bars(images: np.ndarray, rng: Rng) -> np.ndarray:
    top, left = (rng.integers(5, 16), 0) if rng.random() < 0.6 else (0, rng.integers(8, 44))
    result = np.zeros_like(images)
    size = FRAME_WIDTH - 2 * left, FRAME_HEIGHT - 2 * top
    for image, target in zip(images, result, strict=True):
        target[top : FRAME_HEIGHT - top, left : FRAME_WIDTH - left] = cv2.resize(image, size)
    return result


def _repeat_frames(images: np.ndarray, labels: FrameLabels, rng: Rng) -> tuple[np.ndarray, FrameLabels]:
    """Repeat frames as in pulldown and animation, sometimes blending the fields of two frames."""
    step = rng.choice([0.8, 0.8, 0.5, 0.5, 0.4, 1 / 3, 5 / 6, 1 / 4])
    source_positions = np.arange(0, min(len(images) - 1, len(images) * step), step)
    source_indices = source_positions.astype(int)
    result = images[source_indices]
    if step > 0.7 and rng.random() < 0.5:
        result = (result + images[(source_positions + step / 2).astype(int)]) / 2
    return result, labels.select_frames(source_indices)


def _apply_compression(luma: np.ndarray, chroma: np.ndarray, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width = FRAME_WIDTH
    encoder.height = FRAME_HEIGHT
    encoder.pix_fmt = "yuv420p"
    encoder.time_base = Fraction(1, 25)
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {"crf": str(rng.integers(10, 27)), "preset": "superfast", "g": str(rng.choice([12, 25, 60]))}
    packets = []
    for frame_index, planes in enumerate(np.concatenate([luma, chroma.reshape(len(luma), -1, FRAME_WIDTH)], axis=1)):
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts = frame_index
        packets += encoder.encode(frame)
    planes = np.stack(
        [f.to_ndarray() for packet in (*packets, *encoder.encode(), None) for f in decoder.decode(packet)]
    )
    return planes[:, :FRAME_HEIGHT].copy(), planes[:, FRAME_HEIGHT:].reshape(chroma.shape)


def apply_degradations(
    images: np.ndarray, labels: FrameLabels, rng: Rng, *, can_repeat_frames: bool
) -> tuple[np.ndarray, FrameLabels]:
    degradation = rng.choice(["clean", "film", "tape", "dark", "cartoon"], p=[0.48, 0.19, 0.15, 0.14, 0.04])
    if degradation == "film":
        images = _add_film_artefacts(apply_gain_and_offset(images, [1, *[rng.choice([0, 0, 0.7])] * 2], [0, 0, 0]), rng)
    elif degradation == "tape":
        images = apply_gain_and_offset(images, [rng.uniform(0.35, 0.8)] * 3, [rng.uniform(5, 50), *rng.normal(0, 3, 2)])
    elif degradation == "dark":
        images *= rng.uniform(0.15, 0.55)
    elif degradation == "cartoon":
        images = np.round(images / 12) * 12
    if can_repeat_frames and rng.random() < 0.12:
        images, labels = _repeat_frames(images, labels, rng)
    if rng.random() < 0.2:
        images = _add_black_bars(images, rng)
    if rng.random() < 0.2:  # A ticker or a station name, which persists across cuts.
        images[:, FRAME_HEIGHT - rng.integers(1, 16) :] = sample_colour(rng)
        images += render_text_mask(rng, int(rng.choice([8, 76])), 1, 0.6) * WHITE / 2
    if degradation in ("film", "tape") or rng.random() < 0.3:
        grain = rng.standard_normal((61, FRAME_HEIGHT, FRAME_WIDTH), np.float32) * sample_log_uniform(rng, 0.3, 3.5)
        images[..., 0] += grain[np.cumsum(rng.integers(1, 61, len(images))) % 61]
    return images, labels


def to_frame_batch(images: np.ndarray, seconds: np.ndarray, rng: Rng, *, should_compress: bool) -> FrameBatch:
    """Convert float `images` to the 8-bit frames that a decoder would return."""
    levels = apply_gain_and_offset(images, [1, 1, 1], BLACK + 0.5)
    pixels = levels.clip(16, 255, out=levels).astype(np.uint8)
    luma, chroma = pixels[..., 0].copy(), downsample_by_two(pixels).transpose(0, 3, 1, 2)[:, 1:].copy()
    return FrameBatch(
        np.arange(len(luma)), seconds, *(_apply_compression(luma, chroma, rng) if should_compress else (luma, chroma))
    )
