"""Test `write_keyframes` and `mp7gen keyframes`."""

from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

import mp7gen
from mp7gen.errors import DescriptionError
from tests.report import tour


def test_keyframe_images_match_the_decoded_frames_at_full_size(tmp_path):
    saved = mp7gen.write_keyframes(tour.write_description(tmp_path), tmp_path / "new" / "pictures", format="png")
    expected_indices = [
        int(keyframe.span.start * 25) for shot in tour.build_description().shots for keyframe in shot.keyframes
    ]
    with av.open(str(tour.VIDEO_PATH)) as video:
        frames = [
            frame.to_ndarray(format="bgr24")
            for index, frame in enumerate(video.decode(video=0))
            if index in expected_indices
        ]
    assert [keyframe.path for keyframe in saved] == sorted((tmp_path / "new" / "pictures").glob("*.png"))
    for keyframe, frame in zip(saved, frames, strict=True):
        assert np.abs(cv2.imread(str(keyframe.path)).astype(int) - frame).mean() < 0.5


def test_command_names_images_by_shot_and_source_timecode(run_cli, tmp_path):
    description = tour.build_description()
    tour.write_description(
        tmp_path, description=replace(description, media=replace(description.media, start_timecode="10:00:00:00"))
    )
    result = run_cli("keyframes", "tour.xml", "-o", "out", "--size", "160", cwd=tmp_path)
    names = result.stdout.decode().splitlines()
    assert (result.returncode, len(names), names[1]) == (0, 18, "out/tour_shot-001_key-2_10-00-02-07.jpg")
    assert cv2.imread(str(tmp_path / names[1])).shape == (90, 160, 3)


def test_offline_video_prints_one_error_line_and_creates_no_directory(run_cli, tmp_path):
    result = run_cli("keyframes", tour.write_description(tmp_path, is_online=False), "-o", tmp_path / "out")
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)
    assert b"tour.mp4: the video was not found; name it with --video" in result.stderr
    assert not (tmp_path / "out").exists()


def test_truncated_video_writes_the_available_keyframes_and_warns(run_cli, tmp_path):
    xml_path, video_bytes = tour.write_description(tmp_path), tour.VIDEO_PATH.read_bytes()
    (tmp_path / "tour.mp4").write_bytes(video_bytes[: len(video_bytes) * 93 // 100])
    result = run_cli("keyframes", xml_path, "-o", tmp_path / "out")
    assert result.returncode == 3 and b"the video ends before" in result.stderr
    assert 14 <= len(result.stdout.splitlines()) < 18


def test_description_without_shots_raises(tmp_path):
    with pytest.raises(DescriptionError, match="no shots"):
        mp7gen.write_keyframes(replace(tour.build_description(), scenes=()), tmp_path)
