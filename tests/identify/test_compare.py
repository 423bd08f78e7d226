"""Test `compare` on edited versions of synthetic footage."""

from dataclasses import replace
from functools import cache
from itertools import islice

import av
import numpy as np
import pytest
from pytest import approx

from mp7gen.alignment.versions.moved_passages import relocate_overlapping_passages, split_around_moved_passages
from mp7gen.alignment.versions.passages import Passage
from mp7gen.alignment.versions.version_pair import PreparedVersion, VersionPair
from mp7gen.errors import DescriptionError
from mp7gen.identify.comparison import compare
from tests.identify.synthetic_footage import (
    FRAME_RATE,
    make_black_frames,
    make_corners,
    make_description,
    make_footage,
    make_freeze_frames,
    make_shot,
    warp_frames,
)
from tests.synthetic_video import write_video

ORIGINAL_FRAMES = make_footage(2, 36)  # a cut every three seconds
UNRELATED_FRAMES = make_footage(1)


@cache
def make_original():
    return make_description("a.mov", ORIGINAL_FRAMES, cuts=range(75, 900, 75), start_timecode="10:00:00:00")


def make_edited_version(*segments, rate=FRAME_RATE, speed=1.0, alter=lambda frames: frames, has_splice_cuts=True):
    """Describe the concatenated `segments`, each either (start, end) seconds of `ORIGINAL_FRAMES` or a frame array.

    The result has a cut wherever the original has one, and also between segments if `has_splice_cuts`.
    """
    parts, cuts = [], []
    for segment in segments:
        frame_offset = sum(map(len, parts))
        if frame_offset and has_splice_cuts:
            cuts.append(frame_offset)
        if isinstance(segment, tuple):
            start, end = (round(seconds * FRAME_RATE) for seconds in segment)
            parts.append(ORIGINAL_FRAMES[start:end])
            cuts += [frame_offset + cut - start for cut in range(0, end, 75) if cut > start]
        else:
            parts.append(segment)
    frames = np.concatenate(parts)
    frame_step = FRAME_RATE * speed / rate
    frame_indices = (np.arange(0, len(frames) - 0.01, frame_step) + 1e-6).astype(int)
    resampled_cuts = np.searchsorted(frame_indices, cuts).tolist()
    return make_description("b.mov", alter(frames[frame_indices]), cuts=resampled_cuts, rate=rate)


def summarize_changes(version, original=None, include_same=False):
    """Return (kind, (a_start, a_end, b_start, b_end)) for each change from `original` (A) to `version` (B)."""
    changes = compare(original or make_original(), version).changes
    return [
        (change.change, (change.a_start, change.a_end, change.b_start, change.b_end))
        for change in changes
        if include_same or change.change != "same"
    ]


def make_approx_times(*times, tolerance=0.05):
    return approx(times, abs=tolerance)


def apply_gamma(frames):
    return (255 * (frames / 255) ** 1.5).astype(np.uint8)


def test_regraded_copy_at_another_frame_rate_is_unchanged():
    version = make_edited_version((0, 36), rate=30, alter=apply_gamma)
    assert summarize_changes(version, include_same=True) == [("same", (0, 36, 0, 36))]


def test_each_kind_of_change_is_exact_to_the_frame_and_all_time_is_accounted_for():
    version = make_edited_version(
        (0, 4.2), (7.4, 12), UNRELATED_FRAMES[:40], (12, 16), (26, 28.4), (16, 26), (28.4, 35)
    )
    assert summarize_changes(version, include_same=True) == [
        ("same", (0, 4.2, 0, 4.2)),
        ("removed", (4.2, 7.4, 4.2, 4.2)),
        ("same", (7.4, 12, 4.2, 8.8)),
        ("added", (12, 12, 8.8, 10.4)),
        ("same", (12, 16, 10.4, 14.4)),
        ("moved", (26, 28.4, 14.4, 16.8)),
        ("same", (16, 26, 16.8, 26.8)),
        ("same", (28.4, 35, 26.8, 33.4)),
        ("removed", (35, 36, 33.4, 33.4)),
    ]
    removed = compare(make_original(), version).changes[1]
    assert (removed.a_start_timecode, removed.a_end_timecode) == ("10:00:04:05", "10:00:07:10")
    assert removed.b_start_timecode is None


ALTERATIONS = {
    "regraded at 30 frames a second": {"rate": 30, "alter": apply_gamma},
    "sped up for PAL": {"speed": 25 / 24},
    "slowed to 75%": {"speed": 0.75},
    "cropped": {"alter": lambda frames: warp_frames(frames, make_corners(-0.16, 0, 1.16, 1))},
    "letterboxed and mirrored": {
        "alter": lambda frames: warp_frames(frames[..., ::-1], make_corners(0, 0.15, 1, 0.85))
    },
}


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_half_second_changes_are_reported(alteration):
    options = ALTERATIONS[alteration]
    version = make_edited_version(
        (0, 4), (4.52, 13), UNRELATED_FRAMES[:13], (13, 19), (31, 31.52), (19, 31), (31.52, 36), **options
    )
    speed = options.get("speed", 1)
    assert summarize_changes(version) == [
        ("removed", make_approx_times(4, 4.52, 4 / speed, 4 / speed, tolerance=0.1)),
        ("added", make_approx_times(13, 13, 12.48 / speed, 13 / speed, tolerance=0.1)),
        ("moved", make_approx_times(31, 31.52, 19 / speed, 19.52 / speed, tolerance=0.1)),
    ]


def test_removal_is_located_without_a_detected_cut():
    version = make_edited_version((0, 10), (11.4, 36), has_splice_cuts=False)
    assert summarize_changes(version) == [("removed", make_approx_times(10, 11.4, 10, 10, tolerance=0.2))]


def test_a_replaced_shot_is_removed_and_added():
    version = make_edited_version((0, 9), UNRELATED_FRAMES[:75], (12, 36))
    assert summarize_changes(version) == [("removed", (9, 12, 9, 9)), ("added", (9, 9, 9, 12))]


def test_another_take_from_the_same_camera_position_is_removed_and_added():
    def describe_with_take(seed):
        take = make_shot(seed, 100, background_seed=5, drift_pixels=0)
        frames = np.concatenate([ORIGINAL_FRAMES[:75], take, ORIGINAL_FRAMES[75:150]])
        return make_description("take", frames, cuts=[75, 175])

    original, version = describe_with_take(5), describe_with_take(6)
    assert summarize_changes(version, original) == [("removed", (3, 7, 3, 3)), ("added", (3, 3, 3, 7))]


def test_repeated_footage_is_reported_as_added():
    assert summarize_changes(make_edited_version((0, 24), (3, 6), (24, 36))) == [("added", (24, 24, 24, 27))]


def test_leading_black_is_added_and_shortened_still_is_removed():
    still = UNRELATED_FRAMES[0]
    parts = [ORIGINAL_FRAMES[:150], make_freeze_frames(still, 8), ORIGINAL_FRAMES[150:300], make_black_frames(2)]
    original = make_description("a", np.concatenate(parts), cuts=[75, 150, 350, 425, 500])
    version = make_edited_version(
        make_black_frames(3), (0, 6), make_freeze_frames(still, 5), (6, 12), make_black_frames(2)
    )
    first_change, (second_kind, (a_start, a_end, *_)) = summarize_changes(version, original)
    assert first_change == ("added", (0, 0, 0, 3))
    assert (second_kind, a_end - a_start) == ("removed", approx(3))
    assert 6 <= a_start <= 11  # Any 3 s of the still, which lasts from 6 s to 14 s.


@pytest.mark.parametrize(("flip", "flag_name"), [(np.s_[..., ::-1], "mirrored"), (np.s_[::-1], "reversed")])
def test_mirrored_or_reversed_shot_is_the_same_footage(flip, flag_name):
    changes = compare(make_original(), make_edited_version((0, 12), ORIGINAL_FRAMES[300:375][flip], (15, 36))).changes
    assert [(change.change, change.a_start, change.b_start, getattr(change, flag_name)) for change in changes] == [
        ("same", 0, 0, False),
        ("same", 12, 12, True),
        ("same", 15, 15, False),
    ]


def test_unrelated_videos_have_nothing_in_common():
    assert summarize_changes(make_edited_version(UNRELATED_FRAMES), include_same=True) == [
        ("removed", (0, 36, 0, 0)),
        ("added", (0, 0, 0, 12)),
    ]


@pytest.mark.parametrize("frame_count", [5, 30])
def test_black_video_equals_itself(frame_count):
    description = make_description("black", make_black_frames(frame_count / FRAME_RATE))
    assert [kind for kind, _ in summarize_changes(description, description, include_same=True)] == ["same"]


def test_description_without_fingerprint_is_rejected():
    with pytest.raises(DescriptionError, match=r"a\.mov: the description has no fingerprint"):
        compare(replace(make_original(), fingerprint=None), make_original())


@pytest.mark.slow
def test_static_shot_is_split_around_moved_footage():
    static_shot = make_freeze_frames(UNRELATED_FRAMES[0], 12)
    # The frames with this small moving patch are the ones that the edited version moves.
    static_shot[180:220, 30:50, 50:80] = ORIGINAL_FRAMES[600:640, 30:50, 50:80]
    original_frames = np.concatenate([ORIGINAL_FRAMES[:150], static_shot, ORIGINAL_FRAMES[150:450]])
    original = make_description("a", original_frames, cuts=[75, 150, 450, 525, 600, 675])
    remaining_frames = np.concatenate([static_shot[:180], static_shot[220:]])
    version = make_edited_version((0, 3), static_shot[180:220], (3, 6), remaining_frames, (9, 18))
    pair = VersionPair(PreparedVersion(original, "A"), PreparedVersion(version, "B"))
    moved_passage = Passage(b_samples=np.arange(12, 18), offsets=np.full(6, 40.8))
    enclosing_passage = Passage(b_samples=np.arange(31, 72), offsets=np.full(41, -6.4))
    passages = split_around_moved_passages([moved_passage, enclosing_passage], pair)
    ranges_in_original = [tuple(passage.compute_time_ranges(pair)[0]) for passage in passages]
    assert ranges_in_original == [
        make_approx_times(13.2, 14.7, tolerance=0.2),
        make_approx_times(6.15, 13.2, tolerance=0.2),
        make_approx_times(14.7, 17.9, tolerance=0.2),
    ]


def test_overexposed_shot_is_unchanged_but_black_shot_is_a_replacement():
    shot_frames = ORIGINAL_FRAMES[300:375]
    overexposed_frames = np.where(shot_frames < np.percentile(shot_frames, 4), 200, 255).astype(np.uint8)
    assert summarize_changes(make_edited_version((0, 12), overexposed_frames, (15, 36))) == []
    version_with_black_shot = make_edited_version((0, 12), make_black_frames(3), (15, 36))
    assert [kind for kind, _ in summarize_changes(version_with_black_shot)] == ["removed", "added"]


def test_short_static_passage_is_moved_off_the_footage_of_a_longer_passage():
    original_frames = np.concatenate([ORIGINAL_FRAMES[:75], make_freeze_frames(UNRELATED_FRAMES[0], 8)])
    original = make_description("a", original_frames, cuts=[75])
    pair = VersionPair(PreparedVersion(original, "A"), PreparedVersion(original, "B"))
    long_passage = Passage(b_samples=np.arange(28), offsets=np.zeros(28))
    short_passage = Passage(b_samples=np.arange(36, 40), offsets=np.full(4, -13.0))
    repeated_passage = Passage(b_samples=np.arange(4, 8), offsets=np.zeros(4))  # It fits nowhere else.
    passages = relocate_overlapping_passages([long_passage, short_passage, repeated_passage], pair)
    assert [passage.compute_time_ranges(pair)[0] for passage in passages] == [(0, 7), (7, 8), (1, 2)]


def test_mirrored_excerpt_is_located_in_a_longer_version():
    excerpt = make_edited_version((6, 15), alter=lambda frames: frames[:, :, ::-1])
    changes = compare(excerpt, make_original()).changes
    assert [(change.change, change.mirrored) for change in changes] == [
        ("added", False),
        ("same", True),
        ("added", False),
    ]
    assert (changes[1].a_start, changes[1].a_end, changes[1].b_start, changes[1].b_end) == make_approx_times(
        0, 9, 6, 15
    )


def test_excerpts_of_a_static_shot_are_located_in_the_whole_shot(shared_directory, tmp_path):
    path = shared_directory / "footage/talk/television-interview.mp4"
    with av.open(path) as container:
        rate = container.streams.video[0].average_rate
        frames = [
            frame.to_ndarray(format="rgb24")
            for frame in islice(container.decode(video=0), round(36 * rate))
            if 10 <= frame.time < 20 or frame.time >= 30
        ]
    changes = compare(write_video(tmp_path / "excerpts.mp4", frames, rate=rate), path).changes
    same_ranges = [(change.b_start, change.b_end) for change in changes if change.change == "same"]
    assert same_ranges == [make_approx_times(10, 20, tolerance=0.3), make_approx_times(30, 36, tolerance=0.3)]
