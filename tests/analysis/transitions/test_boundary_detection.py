"""Test shot detection on simulated archive footage that the network was not trained on."""

from fractions import Fraction

import cv2
import numpy as np
import pytest

from mp7gen.analysis.transitions.boundary_detection import WINDOW_STRIDE_FRAMES, detect_boundaries
from tests import synthetic_video
from tests.analysis.frame_helpers import add_actor, compute_features, to_uint8

THREE_SHOT_IMAGES = synthetic_video.make_three_shots()


def list_boundaries(images, frame_rate=25):
    """Return the kind and frame index of each boundary that is detected in `images`."""
    windows = detect_boundaries([compute_features(images, frame_rate)])
    return [
        (boundary.kind, features.frame_indices[boundary.frame])
        for features, window_boundaries in windows
        for boundary in window_boundaries
    ]


def simulate_old_film(image, rng):
    degraded = image[..., [1, 1, 1]] * rng.normal(1, 0.06) + rng.normal(0, 9, (*image.shape[:2], 1))
    cv2.circle(degraded := to_uint8(degraded).copy(), rng.integers(0, 160, 2).tolist(), 3, (240, 240, 240), -1)
    return np.roll(degraded, rng.integers(-1, 2), axis=0)


DEGRADATIONS = {
    "film": simulate_old_film,
    "tape": lambda image, rng: to_uint8(cv2.blur(image, (5, 1)) * 0.35 + 70 + rng.normal(0, 4, image.shape)),
    "dark": lambda image, rng: to_uint8(image * 0.12 + rng.normal(0, 2, image.shape)),
    "letterbox": lambda image, _: np.pad(image, ((40, 40), (0, 0), (0, 0))),
    "pillarbox": lambda image, _: np.pad(image, ((0, 0), (160, 160), (0, 0))),
}


@pytest.mark.parametrize("degradation", DEGRADATIONS)
def test_cuts_are_exact_under_every_degradation(tmp_path, degradation):
    rng = np.random.default_rng(0)
    description = synthetic_video.describe_frames(
        tmp_path, [DEGRADATIONS[degradation](image, rng) for image in THREE_SHOT_IMAGES]
    )
    assert (synthetic_video.get_cut_frames(description), description.transitions) == ([30, 60], ())
    assert [synthetic_video.get_motion_names(shot) for shot in description.shots] == [
        ["fixed"],
        ["pan-right"],
        ["tilt-up"],
    ]


@pytest.mark.parametrize("step", [Fraction(1, 2), Fraction(1, 3), Fraction(4, 5)], ids=["twos", "threes", "pulldown"])
def test_repeated_frames_affect_neither_cuts_nor_camera_motion(tmp_path, step):
    source_indices = [int(frame * step) for frame in range(int(90 / step))]
    description = synthetic_video.describe_frames(tmp_path, [THREE_SHOT_IMAGES[frame] for frame in source_indices])
    assert synthetic_video.get_cut_frames(description) == [source_indices.index(30), source_indices.index(60)]
    assert [synthetic_video.get_motion_names(shot) for shot in description.shots] == [
        ["fixed"],
        ["pan-right"],
        ["tilt-up"],
    ]


@pytest.mark.parametrize(("codec", "scale"), [("libx264", 1), ("mpeg2video", 3)])
def test_a_cut_between_two_fields_is_one_cut(tmp_path, codec, scale):
    fields = [
        cv2.resize(image, None, fx=scale, fy=scale)
        for image in synthetic_video.make_shot_frames(1, 61, pan=1) + synthetic_video.make_shot_frames(2, 59, pan=-1)
    ]
    for first, second in zip(fields[::2], fields[1::2], strict=True):
        first[1::2] = second[1::2]
    description = synthetic_video.describe_frames(
        tmp_path, fields[::2], "film.ts", codec=codec, options={"flags": "+ildct+ilme"}
    )
    assert description.media.interlaced
    assert (synthetic_video.get_cut_frames(description), description.transitions) == ([31], ())


@pytest.mark.slow
@pytest.mark.parametrize("frame_rate", [12, 25, 60])
@pytest.mark.parametrize("kind", ["dissolve", "fade", "fade to white", "wipe"])
def test_gradual_transitions_are_detected_at_any_frame_rate(tmp_path, kind, frame_rate):
    outgoing = synthetic_video.make_shot_frames(5, 3 * frame_rate, pan=20 / frame_rate)
    incoming = synthetic_video.make_shot_frames(6, 3 * frame_rate, zoom=0.05 / frame_rate)
    transition_images = []
    for step, (a, b) in enumerate(zip(outgoing[-frame_rate:], incoming, strict=False), 1):
        progress = step / (frame_rate + 1)
        if kind == "dissolve":
            transition_images.append(cv2.addWeighted(a, 1 - progress, b, progress, 0))
        elif kind == "wipe":
            edge = int(progress * synthetic_video.WIDTH)
            transition_images.append(np.hstack([b[:, :edge], a[:, edge:]]))
        else:
            level, strength = 255 * ("white" in kind), max(abs(2.2 * progress - 1.1) - 0.1, 0)
            transition_images.append(to_uint8((a if progress < 0.5 else b) * strength + level * (1 - strength)))
    description = synthetic_video.describe_frames(
        tmp_path, outgoing[:-frame_rate] + transition_images + incoming[frame_rate:], rate=frame_rate
    )
    (transition,) = description.transitions
    assert (len(description.shots), transition.kind) == (2, kind.split()[0])
    assert [transition.span.start, transition.span.end_exclusive] == pytest.approx([2, 3], abs=0.17)


def test_cuts_three_frames_apart_are_detected(tmp_path):
    lengths = [20, 3, 3, 3, 20]
    images = [
        image for seed, length in enumerate(lengths) for image in synthetic_video.make_shot_frames(seed, length, pan=1)
    ]
    description = synthetic_video.describe_frames(tmp_path, images)
    assert synthetic_video.get_cut_frames(description) == [20, 23, 26, 29]
    assert all(shot.keyframes for shot in description.shots)


def test_every_cut_in_a_long_run_of_short_stills_is_detected(tmp_path):
    stills = [np.random.default_rng(seed).integers(0, 255, (10, 16, 3), np.uint8) for seed in range(60)]
    images = [cv2.resize(still, (128, 80)) for still in stills for _ in range(4)]
    assert synthetic_video.get_cut_frames(synthetic_video.describe_frames(tmp_path, images)) == list(range(4, 240, 4))


def test_a_jump_cut_is_detected(tmp_path):
    offsets = [frame / 2 - 45 + 50 * (frame >= 30) for frame in range(60)]
    assert synthetic_video.get_cut_frames(
        synthetic_video.describe_frames(tmp_path, add_actor(synthetic_video.make_shot_frames(1, 60), offsets))
    ) == [30]


def make_flash_shot():
    images = synthetic_video.make_shot_frames(1, 80, pan=0.5)
    for frame in (20, 45, 46, 60):
        images[frame] = to_uint8(images[frame] * 1.5 + 60)
    return images


def make_shot_with_inset_cuts():
    images = synthetic_video.make_shot_frames(1, 80, pan=0.5)
    for image, inset in zip(
        images,
        (image for seed in range(2, 6) for image in synthetic_video.make_shot_frames(seed, 20, pan=2)),
        strict=True,
    ):
        image[8:62, 160:246] = inset[::3, ::3]
    return images


NON_TRANSITION_EVENTS = {
    "strobe": lambda: [
        to_uint8(image * (1.3 if n % 5 < 2 else 0.2))
        for n, image in enumerate(synthetic_video.make_shot_frames(1, 80, pan=1))
    ],
    "inset": make_shot_with_inset_cuts,
    "crash zoom": lambda: (zoom := synthetic_video.make_shot_frames(1, 12, zoom=0.08))[:1] * 30 + zoom + zoom[-1:] * 30,
    "flashes": make_flash_shot,
    "flicker": lambda: [
        to_uint8(image * (1 + 0.2 * np.sin(2.1 * n))) for n, image in enumerate(synthetic_video.make_shot_frames(1, 80))
    ],
    "fast pan": lambda: synthetic_video.make_shot_frames(1, 80, pan=22),
    "passer-by": lambda: add_actor(synthetic_video.make_shot_frames(1, 80), np.arange(-40, 40) * 18),
}


@pytest.mark.parametrize("event", NON_TRANSITION_EVENTS)
def test_events_within_a_shot_are_not_transitions(tmp_path, event):
    assert len(synthetic_video.describe_frames(tmp_path, NON_TRANSITION_EVENTS[event]()).shots) == 1


@pytest.mark.slow
def test_no_cut_is_lost_or_duplicated_between_windows(tmp_path):
    lengths = np.random.default_rng(3).integers(4, 40, 3 * WINDOW_STRIDE_FRAMES // 20)
    images = [
        image for seed, length in enumerate(lengths) for image in synthetic_video.make_shot_frames(seed, length, pan=1)
    ]
    assert (
        synthetic_video.get_cut_frames(synthetic_video.describe_frames(tmp_path, images))
        == np.cumsum(lengths)[:-1].tolist()
    )


@pytest.mark.parametrize("frame_rate", [1, 2, 5, 50, 240])
def test_shots_are_the_same_at_any_frame_rate(frame_rate):
    frame_count = 6 * frame_rate if frame_rate < 10 else frame_rate // 2 + 1
    images = [
        image
        for seed in range(3)
        for image in synthetic_video.make_shot_frames(
            seed, frame_count, pan=(-1) ** seed * 25 / frame_rate, shake=2 / frame_rate
        )
    ]
    assert list_boundaries(images, frame_rate) == [("cut", frame_count), ("cut", 2 * frame_count)]


def test_a_shaky_shot_held_at_two_images_per_second_is_one_shot():
    images = add_actor(synthetic_video.make_shot_frames(1, 14, pan=9, shake=5), 60 * np.sin(np.arange(14) / 2))
    assert list_boundaries([image for image in images for _ in range(12)]) == []


def test_animation_with_uneven_holds_has_only_its_real_cut():
    repeat_counts = np.random.default_rng(0).choice([2, 2, 3, 4, 8], 30)
    drawings = [
        add_actor(synthetic_video.make_shot_frames(seed, 15), 50 * np.sin(np.arange(15) / 4)) for seed in (1, 2)
    ]
    images = [
        image // 48 * 48
        for image, repeat_count in zip(drawings[0] + drawings[1], repeat_counts, strict=True)
        for _ in range(repeat_count)
    ]
    assert list_boundaries(images) == [("cut", repeat_counts[:15].sum())]


@pytest.mark.parametrize(("frame_rate", "frame_count"), [(25, 50), (1, 3), (Fraction(1, 3), 1)])
def test_each_slide_is_a_shot_at_any_frame_count(tmp_path, frame_rate, frame_count):
    rng, slides = np.random.default_rng(0), []
    for _ in range(4):
        slide = np.full((360, 640, 3), 255, np.uint8)
        for line in range(rng.integers(3, 7)):
            text = "".join(rng.choice(list("abcdefghiklmnoprstu    "), rng.integers(12, 32)))
            cv2.putText(slide, text, (40, 60 + 48 * line), cv2.FONT_HERSHEY_DUPLEX, 0.8 + 0.4 * (not line), 0, 2)
        slides += [slide] * frame_count
    description = synthetic_video.describe_frames(tmp_path, slides, rate=frame_rate)
    assert synthetic_video.get_cut_frames(description, frame_rate) == [frame_count, 2 * frame_count, 3 * frame_count]
    assert [synthetic_video.get_motion_names(shot) for shot in description.shots] == [["fixed"]] * 4


@pytest.mark.parametrize(("frame_rate", "seconds"), [(30, 6), (60, 2)])
def test_a_slow_dissolve_is_detected(frame_rate, seconds):
    frame_count = (seconds + 2) * frame_rate
    outgoing = synthetic_video.make_shot_frames(5, frame_count, pan=8 / frame_rate)
    incoming = synthetic_video.make_shot_frames(6, frame_count, zoom=0.02 / frame_rate)
    blend_weights = np.clip((np.arange(frame_count) - frame_rate) / (seconds * frame_rate), 0, 1)
    images = [
        cv2.addWeighted(a, 1 - progress, b, progress, 0)
        for a, b, progress in zip(outgoing, incoming, blend_weights, strict=True)
    ]
    assert list_boundaries(images, frame_rate) == [("dissolve", pytest.approx(frame_count / 2, abs=frame_rate / 2))]


def test_a_fade_to_a_long_black_is_a_fade():
    images = [
        to_uint8(image * np.clip((70 - n) / 30, 0, 1))
        for n, image in enumerate(synthetic_video.make_shot_frames(1, 130, pan=1))
    ]
    assert list_boundaries(images + synthetic_video.make_shot_frames(2, 30)) == [
        ("fade", pytest.approx(55, abs=3)),
        ("cut", 130),
    ]
