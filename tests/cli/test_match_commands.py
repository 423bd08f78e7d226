"""Tests of `mp7gen match` and `mp7gen duplicates`."""

import json
import shutil
from pathlib import Path

import cv2
import pytest
from pytest import approx

import mp7gen
from tests.identify.synthetic_footage import make_black_frames, make_footage, write_y4m


@pytest.fixture(scope="module")
def archive_directory(tmp_path_factory, samples_directory):
    """A directory with query clips and a store of two samples. The stored videos' URIs do not resolve."""
    directory = tmp_path_factory.mktemp("archive")
    (directory / "store").mkdir()
    for name in ("tour.mp4", "specimens.mp4"):
        mp7gen.write(
            mp7gen.describe(samples_directory / name, uri=f"../films/{name}"), directory / "store" / f"{name}.xml"
        )
    shutil.copy(samples_directory / "clip.mp4", directory)
    write_y4m(directory / "black.y4m", make_black_frames(1))
    write_y4m(directory / "other.y4m", make_footage(1)[:25])
    return directory


def parse_json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_match_prints_text_and_writes_a_report(run_cli, archive_directory):
    result = run_cli("match", "clip.mp4", "--store", "store", "--report", "page.html", cwd=archive_directory)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout.startswith(b"clip.mp4: 1 match\n  00:00:00.000 - 00:00:05.000  =  films/tour.mp4  00:00:05.")
    assert "tour.mp4" in (archive_directory / "page.html").read_text(encoding="utf-8")


def test_json_has_a_line_for_each_query_in_order(run_cli, archive_directory):
    result = run_cli("match", "other.y4m", "clip.mp4", "black.y4m", "--store", "store", "--json", cwd=archive_directory)
    verdicts = [(line["query"], line["verdict"]) for line in parse_json_lines(result)]
    assert verdicts == [("other.y4m", "no match"), ("clip.mp4", "match"), ("black.y4m", "too little detail")]
    (best_match,) = parse_json_lines(result)[1]["matches"]
    assert (best_match["video"], best_match["description"]) == ("films/tour.mp4", "store/tour.mp4.xml")
    assert [best_match[key] for key in ("query_start", "query_end", "start", "end")] == approx(
        [0, 5, 5.2, 10.2], abs=0.1
    )
    assert result.returncode == 1


def test_missing_query_does_not_affect_other_queries(run_cli, archive_directory):
    result = run_cli("match", "missing.mp4", "clip.mp4", "--store", "store", "--json", cwd=archive_directory)
    assert (result.returncode, [line["verdict"] for line in parse_json_lines(result)]) == (3, ["error", "match"])
    assert result.stderr == b"mp7gen: missing.mp4: No such file or directory\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ("missing.mp4", "--store", "store"),
        ("clip.mp4", "--store", "nowhere"),
        ("clip.mp4", "--store", "store", "--measure", "euclidean"),
        ("clip.mp4", "--store", "store", "--report", "clip.mp4"),
        ("clip.mp4", "--store", "store", "--report", "store/tour.mp4.xml"),
    ],
)
def test_failure_prints_a_one_line_error(run_cli, archive_directory, arguments):
    result = run_cli("match", *arguments, cwd=archive_directory)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, b"", 1)


def test_an_unreadable_description_makes_the_answer_partial(run_cli, archive_directory, tmp_path):
    shutil.copytree(archive_directory / "store", tmp_path / "store")
    (tmp_path / "store/tour.mp4.xml").write_bytes((archive_directory / "store/tour.mp4.xml").read_bytes()[:5000])
    result = run_cli("match", archive_directory / "clip.mp4", "--store", tmp_path / "store")
    assert result.returncode == 3
    assert b"not searched" in result.stderr


def test_cauchy_method_accepts_a_video_or_a_still(archive_directory, samples_directory, tmp_path):
    answer = mp7gen.match(
        samples_directory / "specimens.mp4", archive_directory / "store", method="cauchy", over="shots"
    )
    assert {Path(match.video).name for match in answer.matches} == {"tour.mp4", "specimens.mp4"}
    from mp7gen.video.video_reader import VideoReader

    with VideoReader(samples_directory / "specimens.mp4") as video:
        cv2.imwrite(str(tmp_path / "still.png"), next(video.decode_batches())[:1].to_rgb()[0][..., ::-1])
    best_match = mp7gen.match(tmp_path / "still.png", archive_directory / "store", method="cauchy").matches[0]
    assert (Path(best_match.video).name, best_match.start) == ("specimens.mp4", approx(0, abs=0.5))


def test_duplicates_reports_shared_footage(run_cli, archive_directory, tmp_path):
    result = run_cli("duplicates", "--store", "store", "--json", cwd=archive_directory)
    (pair,) = parse_json_lines(result)
    assert (pair["relation"], pair["video"], pair["other_video"]) == ("shared", "films/specimens.mp4", "films/tour.mp4")
    (part,) = pair["parts"]
    assert (part["query_start"], part["query_end"]) == approx((6.5, 10.84), abs=0.3)  # tour.mp4 fades this footage in
    assert part["start"] - part["query_start"] == approx(6.16, abs=0.15)
    assert (
        b"specimens.mp4 shares footage with films/tour.mp4"
        in run_cli("duplicates", "--store", "store", cwd=archive_directory).stdout
    )
    assert (result.returncode, run_cli("duplicates", "--store", tmp_path).returncode) == (0, 1)


def test_real_copy_with_a_large_logo_matches_only_its_original(shared_directory, tmp_path):
    for name in ("copies/pattern-hd-no-bar.mp4", "single/push-in-toy-pig.webm"):
        mp7gen.write(mp7gen.describe(shared_directory / "footage" / name), tmp_path / f"{Path(name).name}.xml")
    answer = mp7gen.match(shared_directory / "footage/copies/pattern-sd-with-large-logo-bar.mp4", tmp_path)
    assert [Path(match.video).name for match in answer.matches] == ["pattern-hd-no-bar.mp4"]
