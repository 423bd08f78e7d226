"""Test `match` by fingerprint, with altered excerpts of synthetic footage as queries."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from pytest import approx

import mp7gen
from mp7gen.errors import DescriptionError, OptionError
from mp7gen.identify.results import Verdict
from mp7gen.model import Media
from tests.identify.synthetic_footage import (
    add_to_store,
    crop_to_portrait,
    make_black_frames,
    make_colour_bars,
    make_corners,
    make_countdown,
    make_description,
    make_footage,
    make_freeze_frames,
    make_leader,
    make_shot,
    make_texture,
    make_title_card,
    resize_frames,
    slice_seconds,
    warp_frames,
    write_y4m,
)

RNG = np.random.default_rng(0)
BACKGROUND = make_texture(RNG)
LIBRARY_NAME = "BBC LIBRARY"
PORTRAIT_ASPECT = Fraction(9, 16)
GRAIN = RNG.normal(0, 8, (75, 80, 128))


def add_caption_and_logo(frames):
    frames = frames.copy()
    frames[:, 60:74] = 60
    frames[:, 63:71, 8:100:3] = frames[:, 6:18, 104:120] = 235
    return frames


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    add_to_store(store, "first", make_footage(1), start_timecode="10:00:00:00")
    add_to_store(store, "second", make_footage(2, 36))
    add_to_store(store, "letterboxed", warp_frames(make_footage(3), make_corners(0, 0.15, 1, 0.85)))
    leader_parts = [make_leader(LIBRARY_NAME), make_countdown(4, sweep=False)]
    add_to_store(store, "with-leader", np.concatenate([*leader_parts, make_footage(4, 6)]))
    add_to_store(store, "studio", make_shot(5, 150, background_seed=5, drift_pixels=0))
    return store


@pytest.fixture
def match_frames(store, tmp_path):
    """A function that writes `frames` to a video file and matches it against a store."""

    def write_and_match(frames, store=store, **video_options):
        return mp7gen.match(write_y4m(tmp_path / "query.y4m", frames, **video_options), store)

    return write_and_match


def summarize_matches(answer):
    """Return (video name, (query_start, query_end, start, end)) for each match, in query order."""
    matches = sorted(answer.matches, key=lambda match: match.query_start)
    return [(Path(match.video).name, (match.query_start, match.query_end, match.start, match.end)) for match in matches]


def make_approx_times(*times, tolerance=0.15):
    return approx(times, abs=tolerance)


ALTERATIONS = {
    "none": lambda frames: frames,
    "regraded": lambda frames: 255 * (frames / 255) ** 1.8,
    "grain": lambda frames: frames + GRAIN,
    "pillarboxed": lambda frames: warp_frames(frames, make_corners(0.3, 0, 0.7, 1)),
    "letterboxed in grey": lambda frames: warp_frames(frames, make_corners(0, 0.2, 1, 0.8), 90),
    "caption and logo": add_caption_and_logo,
    "zoomed": lambda frames: warp_frames(frames, make_corners(-0.1, -0.1, 1.1, 1.1)),
    "cropped off centre": lambda frames: warp_frames(frames, make_corners(0, -0.05, 1.4, 1.35)),
    "filmed from a screen": lambda frames: (
        warp_frames(frames, [[0.14, 0.1], [0.9, 0.17], [0.86, 0.88], [0.1, 0.92]]) + GRAIN / 4
    ),
    "inset": lambda frames: warp_frames(frames, make_corners(0.06, 0.45, 0.51, 0.9), BACKGROUND),
    "large crop under a caption": lambda frames: add_caption_and_logo(
        warp_frames(frames, make_corners(-0.26, -0.26, 1.26, 1.26))
    ),
    "inset on other footage": lambda frames: warp_frames(
        frames, make_corners(0.4, 0.1, 0.95, 0.65), make_footage(9)[:75]
    ),
}


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_altered_excerpt_matches_at_its_source_time(match_frames, alteration):
    answer = match_frames(ALTERATIONS[alteration](slice_seconds(make_footage(2, 36), 19.4, 22.4)[:75]))
    assert summarize_matches(answer) == [("second", make_approx_times(0, 3, 19.4, 22.4))]
    assert (answer.verdict, answer.matches[0].mirrored, answer.matches[0].speed) == (Verdict.MATCH, False, 1)


def test_query_at_another_frame_rate_matches(match_frames):
    answer = match_frames(slice_seconds(make_footage(1), 4, 8, speed=2.5), rate=10)
    assert summarize_matches(answer) == [("first", make_approx_times(0, 4, 4, 8))]


@pytest.mark.parametrize("speed", [0.6, 1.25, 1.8])
def test_mirroring_and_speed_are_reported(match_frames, speed):
    (match,) = match_frames(slice_seconds(make_footage(1), 2, 8, speed)[..., ::-1]).matches
    assert (match.mirrored, match.speed) == (True, approx(speed, rel=0.03))
    assert (match.start, match.end) == make_approx_times(2, 8)


@pytest.mark.parametrize(
    ("quarter_turns", "expected_degrees", "mirrored"),
    [(-1, 90, False), (1, 270, False), (2, 180, False), (1, 270, True)],
)
def test_rotation_is_reported(match_frames, quarter_turns, expected_degrees, mirrored):
    frames = slice_seconds(make_footage(1), 4, 7)[..., :: -1 if mirrored else 1]
    (match,) = match_frames(resize_frames(np.rot90(frames, quarter_turns, axes=(1, 2))), aspect=Fraction(5, 8)).matches
    assert (match.turned, match.mirrored) == (expected_degrees, mirrored)
    assert (match.start, match.end) == make_approx_times(4, 7)


def test_a_long_reversed_copy_is_one_match(match_frames):
    answer = match_frames(slice_seconds(make_footage(2, 36), 5, 25)[::-1])
    assert summarize_matches(answer) == [("second", make_approx_times(0, 20, 5, 25))]
    assert (answer.matches[0].reversed, answer.matches[0].speed) == (True, 1)


@pytest.mark.parametrize("left_offset", [41.5, 8, 70])
def test_portrait_crop_matches_at_any_horizontal_position(match_frames, left_offset):
    answer = match_frames(crop_to_portrait(slice_seconds(make_footage(1), 2, 7), left_offset), aspect=PORTRAIT_ASPECT)
    assert summarize_matches(answer) == [("first", make_approx_times(0, 5, 2, 7, tolerance=0.25))]


def test_moving_portrait_crop_is_one_match(match_frames):
    left_offsets = 41 + 32 * np.sin(np.arange(450) / 40)
    frames = crop_to_portrait(slice_seconds(make_footage(2, 36), 6, 24), left_offsets)
    answer = match_frames(frames, aspect=PORTRAIT_ASPECT)
    assert summarize_matches(answer) == [("second", make_approx_times(0, 18, 6, 24, tolerance=0.25))]


def test_portrait_crop_of_other_footage_is_no_match(match_frames):
    frames = crop_to_portrait(make_footage(8)[:125], np.linspace(10, 70, 125))
    assert match_frames(frames, aspect=PORTRAIT_ASPECT).verdict is Verdict.NO_MATCH


def test_video_on_blurred_background_matches(match_frames):
    frames = slice_seconds(make_footage(1), 4, 7)
    blurred = np.array([cv2.GaussianBlur(frame, (0, 0), 3) for frame in crop_to_portrait(frames, 41.5)])
    answer = match_frames(warp_frames(frames, make_corners(0, 0.325, 1, 0.675), blurred), aspect=PORTRAIT_ASPECT)
    assert summarize_matches(answer) == [("first", make_approx_times(0, 3, 4, 7))]


def test_a_long_copy_is_one_match_with_its_slight_change_of_speed(match_frames):
    answer = match_frames(slice_seconds(make_footage(2, 36), 1, 35, speed=25 / 24))
    assert summarize_matches(answer) == [("second", make_approx_times(0, 32.64, 1, 35))]
    assert answer.matches[0].speed == approx(25 / 24, abs=0.005)


def test_copy_without_bars_matches_letterboxed_source(match_frames):
    answer = match_frames(slice_seconds(make_footage(3), 5, 8))
    assert summarize_matches(answer) == [("letterboxed", make_approx_times(0, 3, 5, 8))]


def test_match_reports_source_timecode(match_frames):
    (match,) = match_frames(make_footage(1)[110:185]).matches
    assert "10:00:04:09" <= match.start_timecode <= "10:00:04:11"
    assert "10:00:07:09" <= match.end_timecode <= "10:00:07:11"


def test_a_montage_gives_a_match_for_each_part(match_frames):
    second_video = make_footage(2, 36)
    parts = [
        slice_seconds(second_video, 30, 32),
        slice_seconds(make_footage(1), 1, 2),
        make_footage(8)[:50],
        slice_seconds(second_video, 3, 12),
        slice_seconds(second_video, 15, 17),
    ]
    assert summarize_matches(match_frames(np.concatenate(parts))) == [
        ("second", make_approx_times(0, 2, 30, 32)),
        ("first", make_approx_times(2, 3, 1, 2)),
        ("second", make_approx_times(5, 14, 3, 12)),
        ("second", make_approx_times(14, 16, 15, 17)),
    ]


def test_jump_cut_within_one_shot_gives_two_matches(match_frames):
    studio = make_shot(5, 150, background_seed=5, drift_pixels=0)
    assert summarize_matches(match_frames(np.concatenate([studio[:50], studio[90:140]]))) == [
        ("studio", make_approx_times(0, 2, 0, 2, tolerance=0.25)),
        ("studio", make_approx_times(2, 4, 3.6, 5.6, tolerance=0.25)),
    ]


def test_still_image_matches(store, tmp_path):
    cv2.imwrite(str(tmp_path / "still.png"), cv2.resize(make_footage(2, 36)[410], (320, 200)))
    answer = mp7gen.match(tmp_path / "still.png", store)
    assert summarize_matches(answer) == [("second", make_approx_times(0, 0, 16.4, 16.4))]


@pytest.mark.parametrize("top", [90, 333])
def test_phone_screenshot_of_a_frame_matches(store, tmp_path, top):
    screen = np.full((640, 296), 128, np.uint8)
    for text_top in range(20, 640, 30):
        cv2.putText(screen, "Archive film, 1956", (8, text_top), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    screen[top : top + 124] = cv2.resize(make_footage(2, 36)[410], (296, 124))
    cv2.imwrite(str(tmp_path / "screenshot.png"), screen)
    answer = mp7gen.match(tmp_path / "screenshot.png", store)
    assert summarize_matches(answer) == [("second", make_approx_times(0, 0, 16.4, 16.4))]


def test_description_matches_as_object_and_as_file(store, tmp_path):
    cropped_frames = warp_frames(slice_seconds(make_footage(2, 36), 7.12, 25.12), make_corners(-0.15, 0, 1.15, 1))
    description = make_description("query.mov", cropped_frames[..., ::-1])
    mp7gen.write(description, tmp_path / "query.xml")
    answer = mp7gen.match(description, store)
    assert summarize_matches(answer) == [("second", make_approx_times(0, 18, 7.12, 25.12))]
    assert answer.matches[0].mirrored
    assert mp7gen.match(tmp_path / "query.xml", store).matches == answer.matches


@pytest.mark.parametrize(("fingerprint", "cause"), [(None, "no fingerprint"), (b"M7FP" * 9, "version")])
def test_description_without_usable_fingerprint_is_rejected(store, fingerprint, cause):
    with pytest.raises(DescriptionError, match=rf"query\.mov: .*{cause}"):
        mp7gen.match(replace(make_description("query.mov", make_black_frames(1)), fingerprint=fingerprint), store)


def test_other_footage_is_no_match(match_frames):
    assert match_frames(make_footage(8)[:75]).verdict is Verdict.NO_MATCH


def test_same_background_with_different_motion_is_no_match(match_frames):
    assert match_frames(make_shot(6, 100, background_seed=5, drift_pixels=0)).verdict is Verdict.NO_MATCH


@pytest.mark.slow
def test_query_that_shares_only_a_film_leader_is_no_match(match_frames):
    assert match_frames(np.concatenate([make_leader(LIBRARY_NAME), make_footage(8)[:100]])).verdict is Verdict.NO_MATCH


@pytest.mark.slow
def test_match_of_full_copy_includes_leader_and_black_frames(match_frames, tmp_path):
    leader = np.concatenate([make_colour_bars(16), make_leader(LIBRARY_NAME)])
    reel = np.concatenate([leader, make_footage(4, 3), make_black_frames(14), make_footage(7, 3)])
    add_to_store(tmp_path / "reels", "reel", reel)
    answer = match_frames(reel, store=tmp_path / "reels")
    assert summarize_matches(answer) == [("reel", make_approx_times(0, 46, 0, 46))]


GENERIC_FOOTAGE = {
    "black": lambda: make_black_frames(2),
    "colour bars": lambda: make_colour_bars(2),
    "title": lambda: make_title_card(2, LIBRARY_NAME, "REEL 1 OF 2", "MUTE"),
    "countdown": lambda: make_countdown(5),
    "countdown without a sweep": lambda: make_countdown(4, sweep=False),
    "whole leader": lambda: make_leader(LIBRARY_NAME),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", GENERIC_FOOTAGE)
def test_generic_footage_has_too_little_detail(match_frames, kind):
    answer = match_frames(GENERIC_FOOTAGE[kind]())
    assert (answer.verdict, answer.matches) == (Verdict.TOO_LITTLE_DETAIL, ())


def test_query_that_shares_only_a_still_image_is_no_match(match_frames, tmp_path):
    card = make_freeze_frames(BACKGROUND.astype(np.uint8), 3)
    add_to_store(tmp_path / "cards", "one", np.concatenate([card, make_footage(1)[:75]]))
    answer = match_frames(np.concatenate([card, make_footage(8)[:75]]), store=tmp_path / "cards")
    assert answer.verdict is Verdict.NO_MATCH


def test_widely_shared_footage_is_marked_and_comes_after_the_true_source(match_frames, tmp_path):
    store = tmp_path / "programmes"
    shared_intro = make_footage(9)[:75]
    for index in range(5):
        add_to_store(store, f"programme-{index}", np.concatenate([shared_intro, make_footage(10 + index, 3)]))
    best_match, *other_matches = match_frames(np.concatenate([shared_intro, make_footage(12, 3)]), store=store).matches
    assert (Path(best_match.video).name, best_match.widely_shared) == ("programme-2", False)
    assert (best_match.start, best_match.end) == make_approx_times(0, 6)
    assert [match.widely_shared for match in other_matches] == [True] * 4
    assert [(match.start, match.end) for match in other_matches] == [make_approx_times(0, 3)] * 4
    montage = np.concatenate([make_footage(8)[:50], shared_intro, make_footage(8)[150:200]])
    assert [match.widely_shared for match in match_frames(montage, store=store).matches] == [True] * 5


@pytest.mark.slow
def test_all_210_copies_match_and_none_is_marked_widely_shared(match_frames, tmp_path):
    (tmp_path / "copies").mkdir()
    description = make_description("copy", make_footage(1, 6))
    for index in range(210):
        mp7gen.write(replace(description, media=Media(f"copy-{index}")), tmp_path / f"copies/{index}.xml")
    frames = np.concatenate([make_footage(8)[:25], slice_seconds(make_footage(1), 2, 4)])
    matches = match_frames(frames, store=tmp_path / "copies").matches
    assert len({match.video for match in matches if not match.widely_shared}) == len(matches) == 210


def test_empty_store_gives_no_match(match_frames, tmp_path):
    (tmp_path / "empty").mkdir()
    assert match_frames(make_footage(1)[:25], store=tmp_path / "empty").verdict is Verdict.NO_MATCH


@pytest.mark.parametrize("options", [{"method": "sift"}, {"measure": "euclidean"}, {"method": "cauchy", "over": "x"}])
def test_invalid_options_are_rejected(store, options):
    with pytest.raises(OptionError):
        mp7gen.match("unread.mp4", store, **options)
