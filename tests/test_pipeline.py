"""End-to-end tests of `describe` on the sample videos, through the command line and the Python API."""

import json
import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import xmlschema

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.model import StretchKind
from tests import synthetic_video


@pytest.fixture(scope="module")
def tour_description(samples_directory):
    return mp7gen.describe(samples_directory / "tour.mp4")


@pytest.fixture(scope="module")
def ground_truth(samples_directory):
    return json.loads((samples_directory / "tour.mp4.truth.json").read_text())


def get_shot_at(description, seconds):
    return next(shot for shot in description.shots if shot.span.start <= seconds < shot.span.end_exclusive)


def test_transitions_have_their_kind_and_extent(tour_description, ground_truth):
    gradual_transitions = {
        shot_id: opening.transition
        for shot_id, opening in tour_description.get_shot_openings().items()
        if opening.transition
    }
    for shot, expected in zip(tour_description.shots[1:], ground_truth["transitions"], strict=True):
        assert shot.confidence > 0.8
        if expected["kind"] == "cut":
            assert (float(shot.span.start), shot.id in gradual_transitions) == (expected["seconds"][0], False)
        else:
            span = gradual_transitions[shot.id].span
            assert gradual_transitions[shot.id].kind == expected["kind"]
            assert [span.start, span.end_exclusive] == pytest.approx(expected["seconds"], abs=0.13)


def test_scenes_and_index_match_the_ground_truth(tour_description, ground_truth):
    scene_by_shot_id = {shot.id: scene.id for scene in tour_description.scenes for shot in scene.shots()}
    cluster_by_shot_id = {
        shot_id: cluster.id for cluster in tour_description.index for shot_id in cluster.iter_shot_ids()
    }
    shot_ids = [get_shot_at(tour_description, shot["middle"]).id for shot in ground_truth["shots"]]
    for key, group_by_shot_id in (("scene", scene_by_shot_id), ("setup", cluster_by_shot_id)):
        pairs = {
            (shot[key], group_by_shot_id[shot_id])
            for shot, shot_id in zip(ground_truth["shots"], shot_ids, strict=True)
        }
        assert len(pairs) == len({expected for expected, _ in pairs}) == len({actual for _, actual in pairs}), key


def test_every_shot_is_fully_described(tour_description):
    for shot in tour_description.shots:
        assert shot.colour and shot.activity and shot.keyframes
        assert shot.micro_segments[0].span.start == shot.span.start
        assert all(a.span.end_exclusive == b.span.start for a, b in pairwise(shot.micro_segments))
        for keyframe in shot.keyframes:
            assert (
                keyframe.scalable_color
                and keyframe.color_layout
                and keyframe.edge_histogram
                and keyframe.dominant_color
            )
            assert np.frombuffer(keyframe.histograms, "<u2").sum() == 3 * 10240
            assert not any(
                transition.span.start <= keyframe.span.start < transition.span.end_exclusive
                for transition in tour_description.transitions
            )


def test_command_prints_only_xml_that_is_independent_of_thread_count(tour_description, samples_directory, run_cli):
    result = run_cli("describe", samples_directory / "tour.mp4")
    assert (result.returncode, result.stderr) == (0, b"")
    assert (
        result.stdout
        == mp7gen.to_xml(tour_description)
        == mp7gen.to_xml(mp7gen.describe(samples_directory / "tour.mp4", threads=1))
    )
    assert mp7gen.read(result.stdout) == tour_description


def test_the_uri_is_relative_to_the_output(tmp_path, run_cli):
    synthetic_video.write_video(tmp_path / "a film.mp4", synthetic_video.make_shot_frames(1, 3))
    (tmp_path / "xml").mkdir()
    assert run_cli("describe", tmp_path / "a film.mp4", "-o", tmp_path / "xml/out.xml").returncode == 0
    assert mp7gen.read(tmp_path / "xml/out.xml").media.uri == "../a%20film.mp4"


def test_the_output_never_replaces_the_video(tmp_path, run_cli):
    original_bytes = synthetic_video.write_video(
        path := tmp_path / "film.mp4", synthetic_video.make_shot_frames(1, 3)
    ).read_bytes()
    assert (run_cli("describe", path, "-o", path).returncode, path.read_bytes()) == (2, original_bytes)


@pytest.mark.posix
def test_a_terminal_gets_a_progress_bar(samples_directory):
    import pty

    master_fd, terminal_fd = pty.openpty()
    command = [sys.executable, "-m", "mp7gen", "describe", samples_directory / "clip.mp4"]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal_fd, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert b"real time" in os.read(master_fd, 1 << 16)
    assert result.stdout.startswith(b"<?xml")


def test_closed_stdout_pipe_prints_no_error(samples_directory):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command = [sys.executable, "-m", "mp7gen", "describe", samples_directory / "clip.mp4"]
    assert subprocess.run(command, stdout=write_fd, stderr=subprocess.PIPE, check=False).stderr == b""


@pytest.mark.parametrize(
    "frames",
    [
        synthetic_video.make_shot_frames(1, 1),
        synthetic_video.make_shot_frames(1, 2),
        synthetic_video.make_shot_frames(1, 700, shake=0.2),
    ],
    ids=len,
)
def test_video_without_cuts_is_one_shot_in_one_scene(tmp_path, frames):
    description = synthetic_video.describe_frames(tmp_path, frames)
    assert (len(description.scenes), len(description.shots), len(description.shots[0].keyframes)) == (1, 1, 1)
    assert mp7gen.read(mp7gen.to_xml(description)) == description


def test_black_video_is_one_black_stretch_without_motion(tmp_path):
    description = synthetic_video.describe_frames(tmp_path, [np.zeros((90, 160, 3), np.uint8)] * 50)
    (shot,), (stretch,) = description.shots, description.stretches
    assert (stretch.kind, stretch.span) == (StretchKind.BLACK, description.span)
    assert [micro_segment.moves for micro_segment in shot.micro_segments] == [()]


@pytest.mark.parametrize("value", [-1, float("nan"), float("inf")])
def test_invalid_setting_error_names_the_option(value):
    with pytest.raises(OptionError, match="motion-detail"):
        mp7gen.Settings(motion_detail=value)


@pytest.mark.parametrize("arguments", [["--help"], ["show", "tour.mp4.xml"], ["validate", "tour.mp4.xml"]])
def test_commands_that_decode_nothing_import_no_video_library(samples_directory, run_cli, arguments):
    result = run_cli(*arguments, cwd=samples_directory, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, text=True)
    imported_modules = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, imported_modules & {"av", "cv2", "typer"}) == (0, {"typer"})


def test_real_descriptions_are_valid_by_iso_with_two_validators(tour_description, shared_directory):
    iso_schema_path = shared_directory / "mpeg7/iso-schemas/mpeg7-v2.xsd"
    independent_validator = xmlschema.XMLSchema(iso_schema_path, allow="local")
    footage_paths = [
        shared_directory / "footage" / name
        for name in ("edited/gt-bikes.mp4", "formats/starts-mid-gop.ts", "formats/dv-ntsc.dv")
    ]
    for data in map(mp7gen.to_xml, [tour_description, *map(mp7gen.describe, footage_paths)]):
        assert mp7gen.validate(data, schema=iso_schema_path) == []
        independent_validator.validate(data)
