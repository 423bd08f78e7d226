"""Test the detection of black, colour bars, snow, leader and rolling credits."""

import cv2
import numpy as np
import pytest

from mp7gen.analysis.shot_builder import build_shots
from mp7gen.analysis.stretches import StretchDetector
from tests import synthetic_video
from tests.analysis.frame_helpers import ASPECT_RATIO, compute_features, make_span, to_uint8

SHOT = synthetic_video.make_shot_frames(1, 25, pan=1)
BLACK = 0 * SHOT[0]
COLOURS = [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1), (0, 0, 0)]
BARS = np.tile(np.repeat(np.uint8(COLOURS) * 191, 32, axis=0), (synthetic_video.HEIGHT, 1, 1))
CENTRE = synthetic_video.WIDTH // 2, synthetic_video.HEIGHT // 2


def draw_text(image, text, origin, scale=0.5, text_level=230, thickness=1):
    return cv2.putText(
        image.copy(), text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, (text_level,) * 3, thickness, cv2.LINE_AA
    )


def make_snow(frame_count):
    return list(
        np.random.default_rng(0).integers(0, 255, (frame_count, *BLACK.shape[:2], 1), np.uint8).repeat(3, axis=3)
    )


def draw_leader_frame(digit, sweep_degrees=0):
    image = cv2.ellipse(BLACK + 170, CENTRE, (200, 200), -90, 0, sweep_degrees, (130,) * 3, -1)
    image[CENTRE[1]] = image[:, CENTRE[0]] = 20
    cv2.circle(image, CENTRE, 62, (20,) * 3, 3, cv2.LINE_AA)
    return draw_text(image, str(digit), (CENTRE[0] - 26, CENTRE[1] + 28), 2.6, 20, 7)


def make_countdown():
    return [draw_leader_frame(digit, 360 * frame / 25) for digit in (6, 5, 4, 3) for frame in range(25)]


def detect_stretches(images):
    detector = StretchDetector(ASPECT_RATIO)
    detector.add_frames(compute_features(images))
    return [(kind, first, end) for first, end, kind in sorted(detector.iter_stretches(len(images) / 25))]


def test_black_and_bars_are_detected_but_a_small_title_is_not():
    title = draw_text(BLACK, "Reel 1", (100, 85), text_level=200)
    assert detect_stretches([BARS] * 25 + [BLACK] * 50 + [title] * 25 + SHOT) == [
        ("colour-bars", 0, 25),
        ("black", 25, 75),
    ]


@pytest.mark.parametrize("row", [22, 140])
def test_black_is_detected_under_a_burnt_in_counter(row):
    images = SHOT + [BLACK + 12] * 25 + [to_uint8(image * 0.12) for image in SHOT]
    images_with_counter = [
        draw_text(image, f"10:00:00:{n:02}", (60, row), 0.7, thickness=2) for n, image in enumerate(images)
    ]
    assert detect_stretches(images_with_counter) == [("black", 25, 50)]


def test_snow_is_detected_but_a_noisy_image_is_not():
    noisy_images = [to_uint8(0.5 * image + 0.5 * noise) for image, noise in zip(SHOT, make_snow(25), strict=True)]
    assert detect_stretches(SHOT + make_snow(25) + noisy_images) == [("snow", 25, 50)]


def test_a_countdown_is_leader_but_a_static_ring_is_not():
    assert detect_stretches(make_countdown() + SHOT * 2 + [draw_leader_frame(3)] * 75) == [("leader", 0, 100)]


def test_academy_leader_with_one_digit_frame_per_foot_is_detected():
    leader_images = [image for digit in (7, 6, 5, 4, 3) for image in [draw_leader_frame(digit)] + [BLACK] * 15]
    assert ("leader", 25, 90) in detect_stretches(SHOT + leader_images + SHOT)


def test_fillers_belong_to_a_neighbouring_scene(tmp_path):
    first_shot, second_shot = (synthetic_video.make_shot_frames(seed, 50, pan=1) for seed in (2, 3))
    description = synthetic_video.describe_frames(
        tmp_path, make_countdown() + first_shot + make_snow(25) + [BARS] * 25 + second_shot + [BLACK] * 50
    )
    assert [stretch.kind for stretch in description.stretches] == ["leader", "snow", "colour-bars", "black"]
    assert [scene.span.start for scene in description.scenes] == [0, 7]


def make_rolling_credits(backgrounds, text_level):
    rng = np.random.default_rng(0)
    page = np.zeros((synthetic_video.HEIGHT + len(backgrounds), synthetic_video.WIDTH, 3), np.uint8)
    for row in range(12, len(page), 16):
        text = "".join(rng.choice(list("ABDEHKMNRSaeinorst  "), rng.integers(10, 24)))
        page = draw_text(page, text, (128 - 4 * len(text), row), 0.4, 255)
    masks = (page[frame : frame + synthetic_video.HEIGHT] / np.float32(255) for frame in range(len(backgrounds)))
    return [
        to_uint8(background + mask * (np.float32(text_level) - background))
        for background, mask in zip(backgrounds, masks, strict=True)
    ]


CREDITS_BACKGROUNDS = {
    "changing colour": (lambda: [BLACK + np.uint8([n, 0, 150 - n]) for n in range(150)], 255),
    "white": (lambda: [BLACK + 240] * 150, 0),
    "still image": (lambda: [SHOT[0] // 2] * 150, 255),
}


@pytest.mark.parametrize("background", CREDITS_BACKGROUNDS)
def test_rolling_credits_are_not_a_tilt_and_get_few_keyframes(background):
    make_backgrounds, text_level = CREDITS_BACKGROUNDS[background]
    features = compute_features(make_rolling_credits(make_backgrounds(), text_level))
    (detected,) = build_shots([(features, [])], make_span, 0.05)
    assert detected.credits_spans == (make_span(0, 150),)
    assert synthetic_video.get_motion_names(detected.shot) == ["fixed"]
    assert len(detected.shot.keyframes) == 1


def test_a_steady_tilt_is_not_detected_as_credits():
    (detected,) = build_shots(
        [(compute_features(synthetic_video.make_shot_frames(1, 100, tilt=1)), [])], make_span, 0.05
    )
    assert (detected.credits_spans, synthetic_video.get_motion_names(detected.shot)) == ((), ["tilt-down"])
