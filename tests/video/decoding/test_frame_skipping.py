"""Test that frame skipping changes no cut, frame time or camera move."""

from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

import mp7gen
from mp7gen.video.decoding import frame_skipping
from mp7gen.video.video_reader import VideoReader
from tests import synthetic_video

# Scene-cut detection is off, so that cuts fall at every position in the B-frame pattern.
FIXED_GOP_OPTIONS = {"x264-params": "scenecut=0:b-adapt=0:keyint=100"}
CUTS = [29, 58, 87, 116]
SKIPPING_SETTINGS = mp7gen.Settings(every_frame=False)


def upscale_frames(frames):
    return [cv2.resize(frame, (512, 320)) for frame in frames]


@pytest.fixture(scope="module")
def frames():
    moves = {}, {"pan": 2}, {"tilt": -2}, {"zoom": 0.006}, {"pan": -5}
    return upscale_frames(
        frame for seed, move in enumerate(moves) for frame in synthetic_video.make_shot_frames(seed, 29, **move)
    )


@pytest.fixture(scope="module")
def video_path(tmp_path_factory, frames):
    return synthetic_video.write_video(
        tmp_path_factory.mktemp("skipping") / "film.mp4", frames, options=FIXED_GOP_OPTIONS
    )


def list_decoded_indices(path):
    with VideoReader(path, checks="quick", parallel=True, skip_frames=True) as video:
        return np.concatenate([batch.frame_indices for batch in video.decode_batches()]).tolist()


def build_packets(p_frame_sizes):
    """Return fake packets: a key frame, then a P-frame and a pyramid of three B-frames for each size."""
    decode_order = [(0, 9000)] + [
        (4 * group + offset, size if offset == 4 else 50)
        for group, size in enumerate(p_frame_sizes)
        for offset in (4, 2, 1, 3)
    ]
    return [
        SimpleNamespace(pts=pts, size=size, is_keyframe=not pts, is_discard=False, is_corrupt=False)
        for pts, size in decode_order
    ]


def test_frames_before_a_large_packet_are_not_skipped():
    assert frame_skipping.select_skippable_b_frames(build_packets([500, 500, 2000, 500]), 2) == {1, 3, 5, 7, 13, 15}


def test_nothing_is_skipped_near_a_corrupt_packet():
    packets = build_packets([500] * 4)
    packets[7].is_corrupt = True
    assert frame_skipping.select_skippable_b_frames(packets, 2) == set()


def test_no_gap_exceeds_max_gap_ticks():
    assert frame_skipping.select_skippable_b_frames(build_packets([500] * 4), 1.9) == set()


def test_frames_are_skipped_but_never_two_together_or_beside_a_cut(video_path, frames):
    decoded_indices = list_decoded_indices(video_path)
    assert len(decoded_indices) < 0.7 * len(frames)
    assert max(np.diff(decoded_indices)) == 2
    assert {index for cut in CUTS for index in (cut - 1, cut)} <= set(decoded_indices)


def test_cuts_stay_exact_when_packet_sizes_give_no_warning(video_path, monkeypatch):
    monkeypatch.setattr(frame_skipping, "LARGE_PACKET_RATIO", 1e9)
    assert synthetic_video.get_cut_frames(mp7gen.describe(video_path, settings=SKIPPING_SETTINGS)) == CUTS


def test_the_description_agrees_with_that_of_every_frame(video_path):
    with_skipping = mp7gen.describe(video_path, settings=SKIPPING_SETTINGS)
    without_skipping = mp7gen.describe(video_path)
    for thread_count in (1, 9):
        assert mp7gen.describe(video_path, settings=SKIPPING_SETTINGS, threads=thread_count) == with_skipping
    assert synthetic_video.get_cut_frames(with_skipping) == synthetic_video.get_cut_frames(without_skipping) == CUTS
    assert (with_skipping.media, with_skipping.span) == (without_skipping.media, without_skipping.span)
    assert with_skipping.stretches == ()
    expected_moves = [["fixed"], ["pan-right"], ["tilt-up"], ["zoom-in"], ["pan-left"]]
    assert (
        [synthetic_video.get_motion_names(shot) for shot in with_skipping.shots]
        == [synthetic_video.get_motion_names(shot) for shot in without_skipping.shots]
        == expected_moves
    )
    for actual_shot, expected_shot in zip(with_skipping.shots, without_skipping.shots, strict=True):
        assert actual_shot.micro_segments[0].moves[0].speed == pytest.approx(
            expected_shot.micro_segments[0].moves[0].speed, rel=0.1
        )
        assert {keyframe.span.duration for keyframe in actual_shot.keyframes} == {Fraction(1, 25)}
    assert ("every-frame", "true") in set(without_skipping.settings) - set(with_skipping.settings)


def test_a_dissolve_and_black_keep_their_extents(tmp_path):
    first_shot, second_shot = synthetic_video.make_shot_frames(1, 60), synthetic_video.make_shot_frames(2, 60, pan=1)
    dissolve_frames = [
        cv2.addWeighted(first_shot[40 + n], 1 - (n + 1) / 21, second_shot[n], (n + 1) / 21, 0) for n in range(20)
    ]
    black_frames = [np.zeros_like(first_shot[0])] * 25
    path = synthetic_video.write_video(
        tmp_path / "film.mp4",
        upscale_frames(first_shot[:40] + dissolve_frames + second_shot[20:] + black_frames),
        options=FIXED_GOP_OPTIONS,
    )
    description = mp7gen.describe(path, settings=SKIPPING_SETTINGS)
    (dissolve,), (stretch,) = description.transitions, description.stretches
    assert len(list_decoded_indices(path)) < 100
    assert dissolve.kind == "dissolve"
    assert (25 * dissolve.span.start, 25 * dissolve.span.end_exclusive) == pytest.approx((40, 60), abs=3)
    assert (stretch.span.start, stretch.span.end_exclusive) == (4, 5)


def test_default_settings_find_corruption_in_a_skippable_frame(video_path, tmp_path, run_cli):
    skipped_indices = set(range(145)) - set(list_decoded_indices(video_path))
    with av.open(str(video_path)) as container:
        size_and_offset_by_index = {
            round(25 * packet.pts * packet.time_base): (packet.size, packet.pos)
            for packet in container.demux()
            if packet.size
        }
    frame_index = max(skipped_indices, key=size_and_offset_by_index.get)
    (size, offset), data = size_and_offset_by_index[frame_index], bytearray(video_path.read_bytes())
    data[offset + size // 4 : offset + size // 2] = b"\xff" * (size // 2 - size // 4)
    (tmp_path / "film.mp4").write_bytes(data)
    result = run_cli("describe", tmp_path / "film.mp4")
    assert result.returncode == 3
    assert [25 * span.start for span in mp7gen.read(result.stdout).lost] == [frame_index]


def test_slow_frame_rates_lose_no_frames(tmp_path, frames):
    assert list_decoded_indices(
        synthetic_video.write_video(tmp_path / "film.mp4", frames[:25], rate=15, options=FIXED_GOP_OPTIONS)
    ) == list(range(25))


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"), [("a.mov", "prores", "yuv422p10le"), ("a.avi", "mjpeg", "yuvj420p")]
)
def test_intra_only_stream_decodes_few_frames_and_cuts_stay_exact(tmp_path, name, codec, pixel_format):
    frames = upscale_frames(
        synthetic_video.make_shot_frames(1, 37, pan=1)
        + synthetic_video.make_shot_frames(2, 30)
        + synthetic_video.make_shot_frames(3, 43, tilt=1)
    )
    path = synthetic_video.write_video(tmp_path / name, frames, codec=codec, pix_fmt=pixel_format)
    description = mp7gen.describe(path, settings=SKIPPING_SETTINGS)
    assert len(list_decoded_indices(path)) < 40
    assert (synthetic_video.get_cut_frames(description), description.span.duration * 25) == ([37, 67], 110)
    assert [synthetic_video.get_motion_names(shot) for shot in description.shots] == [
        ["pan-right"],
        ["fixed"],
        ["tilt-down"],
    ]


def test_both_b_frames_of_a_broadcast_are_skipped_and_cuts_stay_exact_wherever_they_fall(tmp_path):
    cuts = [23, 48, 73, 98, 123, 146, 171, 196]  # On I-, P- and both B-frames, and at a chunk boundary.
    lengths = np.diff([0, *cuts, 220]).tolist()
    frames = upscale_frames(
        frame for seed, length in enumerate(lengths) for frame in synthetic_video.make_shot_frames(seed, length, pan=1)
    )
    options = {"bf": "2", "g": "12", "sc_threshold": "1000000000", "b": "3M"}
    path = synthetic_video.write_video(tmp_path / "a.ts", frames, codec="mpeg2video", options=options)
    assert len(list_decoded_indices(path)) < 0.55 * len(frames)
    assert synthetic_video.get_cut_frames(mp7gen.describe(path, settings=SKIPPING_SETTINGS)) == cuts


def test_cut_among_intra_frames_is_found_by_bisection():
    luma = np.zeros((33, 80, 128), np.uint8)
    luma[19:] = 100
    all_pts, skipped_pts, recovered_pts = list(range(33)), {pts for pts in range(33) if pts % 8}, []
    while required_pts := frame_skipping.find_frames_to_recover(
        all_pts, skipped_pts, luma[sorted({*all_pts} - skipped_pts)], is_intra_only=True
    ):
        recovered_pts += required_pts
        skipped_pts -= required_pts
    assert recovered_pts == [20, 18, 19]


def test_ffv1_with_dependent_frames_skips_none(tmp_path, frames):
    assert list_decoded_indices(
        synthetic_video.write_video(tmp_path / "a.mkv", frames[:15], codec="ffv1", options={"g": "12"})
    ) == list(range(15))
