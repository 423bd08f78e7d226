"""Add distractors: events within a shot that resemble transitions. Each function modifies `shot` in place."""

import cv2
import numpy as np

from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH
from training.synthetic_shots import (
    PIXEL_X,
    PIXEL_Y,
    WHITE,
    Rng,
    expand_per_frame,
    render_text_mask,
    sample_colour,
    sample_log_uniform,
    sample_smooth_noise,
)


def _add_flashes(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    for start in rng.integers(1, len(shot) - 1, size=rng.choice([1, 1, 2, 4, 10])):
        strength = rng.uniform(0.3, 1.3) * rng.choice([1, 1, 0.5]) ** np.arange(rng.integers(1, 4))
        flash_frames = shot[start:-1][: len(strength)]
        light_map = (rng.uniform(20, 70) > PIXEL_Y)[..., None] if rng.random() < 0.15 else 1  # a rolling shutter
        flash_frames += (
            expand_per_frame(strength[: len(flash_frames)])
            * light_map
            * (flash_frames * rng.uniform(0.2, 1) + WHITE * rng.uniform(0, 0.45))
        )


def _vary_lighting(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    if rng.random() < 0.5:
        frame_offsets = np.arange(len(shot)) - rng.uniform(0, len(shot))
        level = np.tanh(frame_offsets / sample_log_uniform(rng, 0.3, 12)) * rng.uniform(-0.4, 0.4)
    else:
        level = sample_smooth_noise(rng, len(shot), sample_log_uniform(rng, 0.4, 8)) * rng.uniform(0.05, 0.25)
    if rng.random() < 0.5:
        shot *= expand_per_frame(np.exp(level))
    else:
        lamp = np.exp(
            -((PIXEL_X - rng.uniform(0, FRAME_WIDTH)) ** 2 + (PIXEL_Y - rng.uniform(0, FRAME_HEIGHT)) ** 2)
            / rng.uniform(20, 90) ** 2
        )
        shot += expand_per_frame(level - level.min()) * (lamp[..., None] * sample_colour(rng))


def _add_occluder(shot: np.ndarray, rng: Rng, other_image: np.ndarray) -> None:
    """Move a foreground object, textured with `other_image`, across or into the shot."""
    size = sample_log_uniform(rng, 0.5, 2)
    crossing_frames = int(sample_log_uniform(rng, 4, 60))
    start = rng.integers(len(shot))
    if rng.random() < 0.3:  # Editors cut on action.
        start = max(len(shot) - crossing_frames // 2, 0)
    body = cv2.GaussianBlur(other_image, (0, 0), sample_log_uniform(rng, 0.3, 3)) * np.float32(rng.uniform(0.3, 1.1))
    outline_noise = cv2.resize(
        rng.random((4, 6), np.float32), (FRAME_WIDTH, FRAME_HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    radius = np.hypot((PIXEL_X - FRAME_WIDTH / 2) / rng.uniform(20, 60), (PIXEL_Y - FRAME_HEIGHT / 2) / 40)
    outline = np.float32(np.clip((0.75 + 0.25 * outline_noise - radius) * 12, 0, 1))
    heading = np.array([(1, 0), (-1, 0), (1, 0), (-1, 0), (0, 1), (0.7, -0.7)][rng.integers(6)])
    offset = rng.normal(0, 10, 2)
    layer = cv2.merge([*cv2.split(body), outline])
    if rng.random() < 0.2:  # Straight sides, as of a pillar, a door or a van.
        layer[..., 3] = abs(PIXEL_X - FRAME_WIDTH / 2) < rng.uniform(8, 45)
        size, heading = max(size, 1.3), heading * (1, 0) if heading[0] else np.array([1, 0])
    if crossing_frames < 14:
        layer = cv2.blur(layer, tuple((1 + abs(heading) * rng.uniform(0, 90) / crossing_frames).astype(int).tolist()))
    # Some objects cross the frame. Others enter and stay, or approach the camera.
    final_progress, growth = (0.5, rng.uniform(0, 1)) if rng.random() < 0.5 else (1.0, 0.0)
    for frame_index, image in enumerate(shot[start:]):
        progress = (
            (frame_index + 0.5) / crossing_frames
            if final_progress == 1
            else final_progress * np.tanh(frame_index / crossing_frames)
        )
        if progress > 1:
            break
        warp = cv2.getRotationMatrix2D(
            (FRAME_WIDTH / 2, FRAME_HEIGHT / 2), 9 * np.sin(frame_index / 5), size * (1 + growth * progress)
        )
        warp[:, 2] += heading * (progress - 0.5) * (FRAME_WIDTH + 130 * size) + offset
        warped = cv2.warpAffine(layer, warp, (FRAME_WIDTH, FRAME_HEIGHT))
        alpha = warped[..., 3].copy()
        image[:] = cv2.blendLinear(image, warped[..., :3].copy(), 1 - alpha, alpha)


def _add_light_switches(shot: np.ndarray, rng: Rng, other_image: np.ndarray) -> None:
    """Simulate an uneven light that switches on or off, or flickers."""
    switches = np.zeros(len(shot), int)
    switches[np.minimum(rng.integers(len(shot)) + np.cumsum(rng.integers(1, 9, rng.integers(1, 6))), len(shot) - 3)] = 1
    is_lit = (np.cumsum(switches) + rng.integers(2)) % 2 == 1
    light_map = cv2.resize(rng.uniform(0.5, 1, (3, 4)).astype(np.float32), (FRAME_WIDTH, FRAME_HEIGHT))[..., None]
    shot[is_lit] = shot[is_lit] * (1 + light_map * np.float32(rng.uniform(0.2, 1))) + light_map * sample_colour(rng) / 3
    if rng.random() < 0.4:  # The light reveals rain or a backdrop that was hidden in the dark.
        shot[is_lit] = np.maximum(
            shot[is_lit], other_image * np.float32([rng.uniform(0.2, 0.6), 0, 0]) + (20, -128, -128)
        )
    shot[~is_lit] *= rng.uniform(0.15, 1) * np.float32(light_map if rng.random() < 0.5 else 1)
    if rng.random() < 0.4:  # The light affects only the bright areas, or only the dark ones.
        shot[is_lit, ..., 0] = 219 * (abs(shot[is_lit, ..., 0]) / 219) ** sample_log_uniform(rng, 0.4, 1.8)


def _vary_daylight(shot: np.ndarray, rng: Rng, other_image: np.ndarray) -> None:
    """Simulate large, slow lighting changes as in time-lapse, with passing clouds and shadows."""
    strength, smoothness = rng.uniform(0.15, 0.7), sample_log_uniform(rng, 10, 60)
    for _ in range(2):
        coarse_field = rng.normal(0.5, 0.6, rng.integers(2, 6, 2)).astype(np.float32)
        field = cv2.resize(coarse_field, (FRAME_WIDTH, FRAME_HEIGHT))[..., None]
        levels = np.tanh(sample_smooth_noise(rng, len(shot), smoothness) * strength)
        shot *= 1 + expand_per_frame(levels) * field.clip(-1, 1)
    shot += expand_per_frame(sample_smooth_noise(rng, len(shot), smoothness)) * np.float32([0, *rng.normal(0, 6, 2)])
    if rng.random() < 0.5:
        sky_mask = np.clip((rng.uniform(20, 70) - PIXEL_Y[..., None]) / 6, 0, 1, dtype=np.float32)
        drift, morph_rate = rng.normal(0, 0.5), rng.uniform(0, 0.05)
        clouds = [
            cv2.resize(rng.random((7, 9), np.float32), (2 * FRAME_WIDTH, FRAME_HEIGHT), interpolation=2) for _ in "ab"
        ]
        colour = other_image.mean(axis=(0, 1)) + WHITE / 4
        for frame_index, image in enumerate(shot):
            cloud = cv2.addWeighted(
                clouds[0], np.cos(morph_rate * frame_index) ** 2, clouds[1], np.sin(morph_rate * frame_index) ** 2, 0.4
            )
            shift = np.array([[1, 0, drift * frame_index], [0, 1, 0]])
            cloud = cv2.warpAffine(cloud, shift, (FRAME_WIDTH, FRAME_HEIGHT), borderMode=cv2.BORDER_REFLECT)[..., None]
            image += sky_mask * (colour * cloud - image)


def _add_exposure_ramp(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    """Make the shot start or end very dark or hazy, but never blank."""
    visibility = 1 - rng.uniform(0.4, 0.8) * np.exp(-np.arange(len(shot)) / sample_log_uniform(rng, 4, 40))
    haze = WHITE * np.float32(rng.choice([0, 0, rng.uniform(0.4, 1)]))
    shot[:] = haze + expand_per_frame(visibility[:: rng.choice([1, -1])]) * (shot - haze)


def _add_strobe(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    """Simulate lamps that flash periodically, each with its own direction and optionally its own colour."""
    period = sample_log_uniform(rng, 2, 12)
    beats, phases = np.divmod(np.arange(len(shot)) + rng.uniform(0, period), period)
    lamp_count, dark_gain = rng.integers(1, 4), np.float32(sample_log_uniform(rng, 0.05, 0.7))
    is_lit = (phases < max(1, period * rng.uniform(0.1, 0.6))) | (np.arange(len(shot)) >= len(shot) - 2)
    is_lit[:2] = True  # Keeps the cuts at both ends visible.
    shot[~is_lit] *= dark_gain
    for lamp in range(lamp_count):
        light_map = cv2.resize(rng.uniform(0.5, 1.7, (2, 3)).astype(np.float32), (FRAME_WIDTH, FRAME_HEIGHT))[..., None]
        tint = np.float32([0, *rng.normal(0, rng.choice([0, 0.25]), 2)])
        is_lamp_on = is_lit & (beats % lamp_count == lamp)
        tinted_frames = shot[is_lamp_on] + shot[is_lamp_on, ..., :1] * tint
        shot[is_lamp_on] = tinted_frames * light_map + WHITE * np.float32(rng.uniform(0, 0.2))


def _add_smoke(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    """Overlay drifting smoke, spray or fire."""
    clouds = sum(
        cv2.resize(rng.random((side, side), np.float32), (256, 256), interpolation=cv2.INTER_CUBIC) / side**0.7
        for side in (5, 12, 30)
    )
    clouds = (clouds - clouds.mean()) / clouds.std()
    colour = np.float32([rng.uniform(60, 219), *rng.normal(0, rng.choice([2, 20]), 2)])
    drift, growth_rate, max_alpha = rng.normal(0, 1.5, 2), rng.uniform(0, 0.02), rng.uniform(0.4, 0.95)
    peak_frame, width_frames = rng.uniform(0, len(shot)), sample_log_uniform(rng, 4, 40)
    for frame_index, image in enumerate(shot):
        if (density := np.exp(-(((frame_index - peak_frame) / width_frames) ** 2))) > 0.03:
            warp = cv2.getRotationMatrix2D(
                (64, 40), frame_index * growth_rate * 30, np.exp(growth_rate * (frame_index - peak_frame))
            )
            warp[:, 2] += drift * frame_index
            cloud = cv2.warpAffine(clouds, warp, (FRAME_WIDTH, FRAME_HEIGHT), borderMode=cv2.BORDER_REFLECT)[..., None]
            alpha = np.clip(np.float32(density) * (0.8 + 0.4 * cloud), 0, max_alpha, dtype=np.float32)
            image += alpha * (colour * (1 + 0.1 * cloud) - image)


def _add_inset(shot: np.ndarray, rng: Rng, other_image: np.ndarray) -> None:
    """Overlay a picture-in-picture that has its own cuts."""
    size_fraction = rng.uniform(0.22, 0.42)
    width, height = int(FRAME_WIDTH * size_fraction), int(FRAME_HEIGHT * size_fraction)
    left, top = (
        rng.choice([rng.integers(8), max_offset - rng.integers(8)])
        for max_offset in (FRAME_WIDTH - width, FRAME_HEIGHT - height)
    )
    for part in np.split(shot, np.sort(rng.integers(len(shot), size=rng.integers(1, 4)))):
        inset_image = (other_image, shot[0])[rng.integers(2)][:: rng.choice([1, -1]), :: rng.choice([1, -1])]
        inset_image = (
            cv2.resize(inset_image, (width, height)) * np.float32(rng.uniform(0.4, 1.2)) + sample_colour(rng) / 4
        )
        drift = rng.choice([0, rng.normal(0, 0.7)])
        for frame_index, image in enumerate(part):
            image[top : top + height, left : left + width] = np.roll(inset_image, int(frame_index * drift), axis=1)


def _add_captions(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    for _caption_number in range(rng.integers(1, 3)):
        top = int(rng.choice([rng.integers(60, 72), rng.integers(10, 70)]))
        mask = render_text_mask(rng, top, rng.integers(1, 3), rng.uniform(0.5, 1.1))
        layer = np.broadcast_to(WHITE, shot.shape[1:])
        if rng.random() < 0.5:
            in_band_rows = (top - 8 < PIXEL_Y) & (top + rng.integers(2, 10) > PIXEL_Y)
            band = (in_band_rows & (rng.integers(50, 140) > PIXEL_X))[..., None]
            layer, mask = np.where(mask > 0.4, WHITE, sample_colour(rng)), band * np.float32(rng.uniform(0.6, 1))
        start, ramp_frames = rng.integers(len(shot)), rng.choice([1, 1, 5, 12])
        caption_frames = shot[start : start + rng.integers(15, 80)]
        frame_offsets = np.arange(len(caption_frames))
        opacity = np.minimum(np.minimum(frame_offsets + 1, len(caption_frames) - frame_offsets) / ramp_frames, 1)
        caption_frames += expand_per_frame(opacity) * mask * (layer - caption_frames)


def _add_focus_pull(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    blur = rng.uniform(1, 3) * np.exp(-(((np.arange(len(shot)) - rng.uniform(0, len(shot))) / rng.uniform(4, 20)) ** 2))
    for image, sigma in zip(shot, blur, strict=True):
        if sigma > 0.3:
            cv2.GaussianBlur(image, (0, 0), sigma, image)


def _drop_frames(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    """Simulate dropped frames: freeze the image for their duration, or skip them and pad the end of the shot."""
    for start in rng.integers(2, len(shot) - 6, rng.integers(1, 4)):
        dropped_count = rng.choice([1, 1, 2, 3])
        if rng.random() < 0.5:
            shot[start : start + dropped_count] = shot[start - 1]
        else:
            shot[start:-dropped_count] = shot[start + dropped_count :].copy()
            shot[-dropped_count:] = shot[-dropped_count - 1]


def _add_tape_dropout(shot: np.ndarray, rng: Rng, _: np.ndarray) -> None:
    start, top = rng.integers(len(shot)), rng.integers(FRAME_HEIGHT)
    band = shot[start : start + rng.integers(1, 3), top : top + rng.integers(3, 40)]
    band[:] = np.roll(band, rng.integers(5, 40), axis=2) * rng.uniform(0.3, 1.3)


DISTRACTOR_PROBABILITIES = (
    (_add_flashes, 0.12),
    (_vary_lighting, 0.1),
    (_add_light_switches, 0.07),
    (_add_strobe, 0.04),
    (_add_exposure_ramp, 0.07),
    (_add_smoke, 0.07),
    (_add_occluder, 0.22),
    (_add_inset, 0.05),
    (_add_captions, 0.18),
    (_add_focus_pull, 0.04),
    (_add_tape_dropout, 0.03),
    (_drop_frames, 0.12),
)


def add_distractors(shot: np.ndarray, rng: Rng, other_image: np.ndarray, *, occluder_count: int = 0) -> None:
    """Add `occluder_count` occluders and random distractors. `other_image` textures the foreground objects."""
    for _ in range(occluder_count):
        _add_occluder(shot, rng, other_image)
    for add_distractor, probability in DISTRACTOR_PROBABILITIES:
        if len(shot) >= 12 and rng.random() < probability:
            add_distractor(shot[3:-3] if add_distractor is _add_tape_dropout else shot, rng, other_image)
    if len(shot) >= 70 and rng.random() < 0.25:
        _vary_daylight(shot, rng, other_image)
