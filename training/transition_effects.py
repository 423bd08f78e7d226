"""Render gradual transitions between the overlapping frames of an outgoing and an incoming shot."""

import cv2
import numpy as np

from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH
from training.synthetic_shots import PIXEL_X, PIXEL_Y, WHITE, Rng, expand_per_frame, sample_colour, sample_log_uniform


def _sample_progress_curve(length: int, rng: Rng) -> np.ndarray:
    """Return a random curve that rises from 0 to 1 over `length` frames."""
    start_phase, end_phase = rng.uniform(0.3, 1.2, 2)  # At a low frame rate, a transition is sampled at any phase.
    progress = (start_phase + np.arange(length)) / (start_phase + max(length - 1, 0) + end_phase)
    eased_progress = progress * progress * (3 - 2 * progress)
    curves = [progress, progress, eased_progress, progress ** sample_log_uniform(rng, 0.6, 1.6)]
    return expand_per_frame(curves[rng.integers(4)])


def render_dissolve(outgoing: np.ndarray, incoming: np.ndarray, rng: Rng) -> np.ndarray:
    progress = _sample_progress_curve(len(outgoing), rng)
    mixed = outgoing + progress * (incoming - outgoing)
    if rng.random() < 0.15:  # An optical printer mixes linear light, not the encoded signal.
        mixed[..., :1] = np.sqrt((1 - progress) * outgoing[..., :1] ** 2 + progress * incoming[..., :1] ** 2)
    return mixed


def render_fade(outgoing: np.ndarray, incoming: np.ndarray, rng: Rng) -> np.ndarray:
    length = len(outgoing)
    blank_length = min(int(length * rng.choice([0, 0.1, rng.uniform(0, 0.5)])), 24)
    fade_out_length = int(
        (length - blank_length) * rng.choice([0.5, rng.uniform(0.2, 0.8), 0, 1], p=[0.5, 0.3, 0.1, 0.1])
    )
    background = [0 * WHITE, WHITE, sample_colour(rng)][rng.choice(3, p=[0.7, 0.26, 0.04])]
    parts = [
        1 - _sample_progress_curve(fade_out_length, rng),
        expand_per_frame(np.zeros(blank_length)),
        _sample_progress_curve(length - blank_length - fade_out_length, rng),
    ]
    strength, images = np.concatenate(parts), np.concatenate([outgoing[:fade_out_length], incoming[fade_out_length:]])
    if background[0] > 200 and rng.random() < 0.4:  # Overexposure instead of a blend.
        return np.minimum(
            images * (strength + (1 - strength) * np.float32([2, 0, 0])) + (1 - strength) ** 2 * WHITE, 219
        )
    return background + strength * (images - background)


def _sample_wipe_pattern(rng: Rng) -> np.ndarray:
    """Return, for each pixel, the progress from 0 to 1 at which the wipe reaches it."""
    x, y = PIXEL_X - FRAME_WIDTH / 2, PIXEL_Y - FRAME_HEIGHT / 2
    angle = rng.integers(8) * np.pi / 4 if rng.random() < 0.8 else rng.uniform(0, 2 * np.pi)
    projection = x * np.cos(angle) + y * np.sin(angle)
    shapes = (
        projection,
        abs(projection),
        np.hypot(x, y),
        np.maximum(abs(x) / FRAME_WIDTH, abs(y) / FRAME_HEIGHT),
        np.arctan2(x, y),
        projection % 20,
    )
    pattern = shapes[rng.choice(6, p=[0.64, 0.08, 0.1, 0.06, 0.07, 0.05])] * rng.choice([-1, 1])
    return np.float32((pattern - pattern.min()) / np.ptp(pattern))[..., None]


def _render_slide_in(outgoing: np.ndarray, incoming: np.ndarray, rng: Rng) -> np.ndarray:
    """Slide `incoming` in over a static `outgoing`. A push effect would train the network to label pans as wipes."""
    axis, direction = rng.choice([1, 1, 0]), rng.choice([-1, 1])
    mixed = np.empty_like(outgoing)
    for progress, *images in zip(
        _sample_progress_curve(len(outgoing), rng).ravel(), outgoing, incoming, mixed, strict=True
    ):
        outgoing_image, incoming_image, target = (image.swapaxes(0, axis)[::direction] for image in images)
        edge = int(np.clip(progress * len(target), 1, len(target) - 1))
        target[:edge], target[edge:] = incoming_image[-edge:], outgoing_image[edge:]
    return mixed


def render_wipe(outgoing: np.ndarray, incoming: np.ndarray, rng: Rng) -> np.ndarray:
    if rng.random() < 0.05:
        return _render_slide_in(outgoing, incoming, rng)
    softness = 0.008 if rng.random() < 0.8 else rng.uniform(0.02, 0.2)
    band_width = 0.0 if rng.random() < 0.85 else sample_log_uniform(rng, 0.02, 0.9)
    edge_distance = _sample_progress_curve(len(outgoing), rng) * np.float32(
        1 + softness + band_width
    ) - _sample_wipe_pattern(rng)
    if band_width:
        graphic = sample_colour(rng) * (1 + 0.2 * np.sin(edge_distance * np.float32(rng.uniform(0, 40))))
        outgoing = outgoing + np.clip(edge_distance / softness, 0, 1) * (graphic - outgoing)
    return outgoing + np.clip((edge_distance - band_width) / softness, 0, 1) * (incoming - outgoing)


def render_other_gradual(outgoing: np.ndarray, incoming: np.ndarray, rng: Rng) -> np.ndarray:
    """Render another kind of effect: a zoom with blur, a glow, a flying graphic or a patchy mix."""
    progress = _sample_progress_curve(len(outgoing), rng)
    peak = 1 - abs(2 * progress - 1)
    mixed = outgoing + np.clip((progress - 0.5) * rng.uniform(1, 5) + 0.5, 0, 1) * (incoming - outgoing)
    clouds = cv2.resize(rng.random((rng.integers(2, 9), rng.integers(3, 12)), np.float32), (FRAME_WIDTH, FRAME_HEIGHT))[
        ..., None
    ]
    style = rng.integers(4)
    if style == 0:
        zoom, rotation_degrees, blur = rng.uniform(0, 2), rng.choice([0, 0, 40]), rng.uniform(1, 6)
        for image, amount in zip(mixed, peak.ravel().tolist(), strict=True):
            warp = cv2.getRotationMatrix2D(
                (FRAME_WIDTH / 2, FRAME_HEIGHT / 2), rotation_degrees * amount, 1 + zoom * amount**2
            )
            warped = cv2.warpAffine(image, warp, (FRAME_WIDTH, FRAME_HEIGHT), borderMode=cv2.BORDER_REFLECT)
            image[:] = cv2.GaussianBlur(warped, (0, 0), 0.1 + blur * amount)
        return mixed
    if style == 1:
        return mixed + peak * (clouds + 0.3) * (sample_colour(rng) + WHITE / 2)
    if style == 2:
        alpha = np.clip(
            (peak * 100 - np.hypot(PIXEL_X - FRAME_WIDTH / 2, PIXEL_Y - FRAME_HEIGHT / 2)[..., None]) / 4, 0, 1
        )
        return mixed + alpha * (sample_colour(rng) + np.sin(clouds * 9 + progress * 6) * WHITE / 5 - mixed)
    return outgoing + np.clip((progress * 1.3 - clouds) / 0.3, 0, 1) * (incoming - outgoing)


# For each kind: its renderer, and its minimum and maximum length in frames.
TRANSITION_EFFECTS = {
    "dissolve": (render_dissolve, 3, 75),
    "fade": (render_fade, 5, 80),
    "wipe": (render_wipe, 5, 55),
    "gradual": (render_other_gradual, 6, 45),
}
