"""Generate single shots: real footage through a virtual camera, and titles, slides and snow.

Shots are float32 arrays of shape (frames, rows, columns, 3) in YUV, with black at zero in all three planes.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH

Rng = np.random.Generator
BLACK = np.array([16, 128, 128], np.float32)
WHITE = np.array([219, 0, 0], np.float32)
PIXEL_Y, PIXEL_X = np.mgrid[:FRAME_HEIGHT, :FRAME_WIDTH].astype(np.float32)


def sample_log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sample_colour(rng: Rng) -> np.ndarray:
    return np.array([rng.uniform(0, 219), *rng.normal(0, 25, 2)], np.float32)


def expand_per_frame(values: np.ndarray) -> np.ndarray:
    """Reshape one value per frame so that it broadcasts over a shot."""
    return np.asarray(values, np.float32)[:, None, None, None]


def sample_smooth_noise(rng: Rng, length: int, smoothness: float) -> np.ndarray:
    """Return `length` samples of unit-variance noise with a correlation time of about `smoothness` frames."""
    radius = int(3 * smoothness) + 1
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / smoothness) ** 2)
    return np.convolve(rng.standard_normal(length + 2 * radius), kernel / np.linalg.norm(kernel), "valid")


@dataclass(frozen=True)
class CameraSetup:
    """The source frames of a shot, and the playback speed, crop, mirroring and YUV gain that are applied to them."""

    source_frames: np.ndarray
    start_frame: int
    speed: float
    zoom: float
    centre: np.ndarray
    mirror: int
    gain: np.ndarray

    @classmethod
    def sample_random(cls, source_frames: np.ndarray, rng: Rng) -> CameraSetup:
        zoom = 1.0 if rng.random() < 0.6 else sample_log_uniform(rng, 1, 2)
        level = sample_log_uniform(rng, 0.6, 1.25) if rng.random() < 0.85 else sample_log_uniform(rng, 0.15, 0.6)
        gain = level * np.array([1, *rng.choice([1, 1, 1, -1], 2) * rng.uniform(0.6, 1.3)])
        return cls(
            source_frames,
            int(rng.integers(2 * len(source_frames))),
            float(rng.choice([0, 0.5, 1, 1.04, 1.2, 2, 3, 5], p=[0.05, 0.05, 0.47, 0.06, 0.06, 0.18, 0.09, 0.04])),
            zoom,
            rng.uniform(-0.5, 0.5, 2) * (1 - 1 / zoom),
            int(rng.choice([-1, 1])),
            (gain if rng.random() < 0.5 else np.ones(3)).astype(np.float32),
        )


def _sample_camera_path(rng: Rng, length: int, speed_factor: float) -> np.ndarray:
    """Return a random camera path of shape (length, 4): x and y shifts in frame sizes, log scale, and radians."""
    path = np.zeros((length, 4))
    for axis, (probability, max_speed) in enumerate([(0.6, 0.05), (0.4, 0.03), (0.5, 0.05), (0.2, 0.03)]):
        if rng.random() < probability:
            speed = min(sample_log_uniform(rng, 0.001, max_speed) * speed_factor, 2 * max_speed)
            path[:, axis] = (
                np.cumsum(sample_smooth_noise(rng, length, max(sample_log_uniform(rng, 3, 40) / speed_factor, 1)))
                * speed
            )
    if rng.random() < 0.3:
        shake = np.stack([sample_smooth_noise(rng, length, rng.uniform(0.5, 3)) for _ in "xy"], 1)
        path[:, :2] += shake * sample_log_uniform(rng, 0.002, 0.03 * min(speed_factor, 2))
    if rng.random() < 0.3:  # A whip pan or a crash zoom, on which editors often cut.
        centre_frame = rng.choice([rng.uniform(0, length), 0, length], p=[0.7, 0.15, 0.15])
        swing = np.tanh((np.arange(length) - centre_frame) / sample_log_uniform(rng, 2.5, 14))
        axis = rng.choice([0, 0, 1, 2])
        path[:, axis] += (swing - (axis == 2) * rng.choice([-1, 1])) * rng.uniform(-0.7, 0.7)
    path[:, 2] = np.tanh(path[:, 2])
    return path


def render_shot(
    setup: CameraSetup, length: int, rng: Rng, *, has_camera_motion: bool, speed_factor: float = 1
) -> np.ndarray:
    """Render `length` frames of `setup`. `speed_factor` speeds up playback and camera, as for action or a low rate."""
    source_frames = setup.source_frames
    rows, columns = source_frames.shape[1:3]
    loop_period = 2 * len(source_frames) - 2
    speeds = np.full(length, setup.speed * speed_factor)
    if rng.random() < 0.12:  # Little motion, followed by a sudden burst.
        start = rng.integers(length)
        speeds = np.minimum(speeds, 1) * rng.choice([0.3, 1])
        speeds[start : start + rng.integers(3, 20)] = rng.integers(3, 7)
    frame_indices = abs(
        (setup.start_frame + np.cumsum(speeds).astype(int) + len(source_frames) - 1) % loop_period
        - len(source_frames)
        + 1
    )
    path = _sample_camera_path(rng, length, speed_factor) if has_camera_motion else np.zeros((length, 4))
    blur_radii = (
        abs(np.diff(path[:, :2], axis=0, prepend=path[:1, :2]))
        * (FRAME_WIDTH, FRAME_HEIGHT)
        * rng.uniform(0.2, 0.8)
        / speed_factor
    )
    shot = np.empty((length, FRAME_HEIGHT, FRAME_WIDTH, 3), np.uint8)
    for frame, (shift_x, shift_y, scale, angle), blur_radius, target in zip(
        frame_indices, path, blur_radii.astype(int), shot, strict=True
    ):
        cos, sin = np.array([np.cos(angle), np.sin(angle)]) * columns / FRAME_WIDTH / setup.zoom * np.exp(scale)
        warp = np.array([[cos * setup.mirror, -sin, 0], [sin * setup.mirror, cos, 0]])
        centre = (0.5 + setup.centre + (shift_x, shift_y)) * (columns, rows) - 0.5
        warp[:, 2] = centre - warp[:, :2] @ ((FRAME_WIDTH - 1) / 2, (FRAME_HEIGHT - 1) / 2)
        cv2.warpAffine(
            source_frames[frame],
            warp,
            (FRAME_WIDTH, FRAME_HEIGHT),
            target,
            cv2.WARP_INVERSE_MAP | 1,
            cv2.BORDER_REFLECT,
        )
        if blur_radius.any():
            cv2.blur(target, tuple(int(side) * 2 + 1 for side in blur_radius), target)
    return apply_gain_and_offset(shot, setup.gain, -BLACK * setup.gain)


def apply_gain_and_offset(shot: np.ndarray, gain: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Scale and offset each plane of `shot`, in place if it is already float32."""
    rows = shot.astype(np.float32, copy=False).reshape(-1, FRAME_WIDTH * 3)
    rows *= np.tile(np.float32(gain), FRAME_WIDTH)
    rows += np.tile(np.float32(offset), FRAME_WIDTH)
    return rows.reshape(shot.shape)


def render_text_mask(rng: Rng, top: int, line_count: int, scale: float, left_margin: int | None = None) -> np.ndarray:
    """Return a mask of random text, shape (rows, columns, 1), centred unless `left_margin` is given."""
    mask = np.zeros((FRAME_HEIGHT * 3, FRAME_WIDTH * 3), np.uint8)
    for line in range(line_count):
        text = "".join(rng.choice(list("ABCDEFGHKMNRSTaeinorst   "), rng.integers(6, 24)))
        width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 2)[0][0]
        origin = (left_margin or max(0, (FRAME_WIDTH * 3 - width) // 2), int(top * 3 + line * 36 * scale))
        cv2.putText(mask, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, 255, 2)
    return (cv2.resize(mask, (FRAME_WIDTH, FRAME_HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(255))[..., None]


def render_title_card(length: int, rng: Rng) -> np.ndarray:
    background = np.zeros(3, np.float32) if rng.random() < 0.7 else sample_colour(rng)
    text_colour = WHITE * rng.uniform(0.5, 1) if background[0] < 100 else np.zeros(3, np.float32)
    mask = render_text_mask(rng, rng.integers(25, 48), rng.integers(1, 4), rng.uniform(0.5, 1.4))
    card = np.clip(background + mask * (text_colour - background) + BLACK, 0, 255).astype(np.uint8)
    setup = CameraSetup(np.stack([card] * 2), 0, 0, 1, np.zeros(2), 1, np.ones(3, np.float32))
    return render_shot(setup, length, rng, has_camera_motion=rng.random() < 0.15)


def render_slide(length: int, rng: Rng, style_seed: int) -> np.ndarray:
    """Render lines of small text. Slides with the same `style_seed` share their colours and margins."""
    style_rng = np.random.default_rng(style_seed)
    background = [WHITE, WHITE, 0 * WHITE, sample_colour(style_rng)][style_rng.integers(4)]
    text_colour = WHITE * (background[0] < 100)
    scale, top, margin = style_rng.uniform(0.35, 0.7), style_rng.integers(8, 20), style_rng.choice([None, 20, 35])
    heading_mask = render_text_mask(rng, top, 1, 1.4 * scale, margin)
    mask = heading_mask + render_text_mask(rng, top + 14, rng.integers(2, 7), scale, margin)
    return np.tile(np.float32(background + mask * (text_colour - background)), (length, 1, 1, 1))


def render_snow(length: int, rng: Rng) -> np.ndarray:
    shot = np.zeros((length, FRAME_HEIGHT, FRAME_WIDTH, 3), np.float32)
    noise = rng.standard_normal(shot.shape[:3], np.float32)
    shot[..., 0] = noise * sample_log_uniform(rng, 6, 40) + rng.uniform(60, 140)
    return shot
