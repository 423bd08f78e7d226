"""Test each check of `status`, and the command's output."""

import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import av
import cv2
import pytest

import mp7gen
from mp7gen.cli import main
from mp7gen.errors import OptionError
from mp7gen.maintenance import fixity
from mp7gen.model import SoundStream, Stretch, StretchKind, Track, TrackKind
from mp7gen.store import store_paths
from tests.ingestion.test_corrupt_files import overwrite_bytes, truncate_bytes
from tests.ingestion.test_ingest import run_ingest
from tests.store.builders import make_block_image, make_span, read_stored_files, replace_shot, write_block_video

pytestmark = pytest.mark.usefixtures("recorded_jobs")


@pytest.fixture
def video(store, monkeypatch):
    """The only video in `store`, which needs no attention."""
    monkeypatch.setattr(store_paths, "_FINE_TIMESTAMP_RESOLUTION_NS", 0)
    path = write_block_video(Path("films/a.mp4"), 1, 2)
    run_ingest("films")
    mp7gen.write(replace_shot(mp7gen.read(store / "a.mp4.xml"), 1, confidence=1.0), store / "a.mp4.xml")
    return path


def list_checks(**options):
    return [finding.check for finding in mp7gen.status("store", **options).findings]


def update_description(path, **changes):
    mp7gen.write(replace(mp7gen.read(path), **changes), path)


def test_intact_store_is_checked_without_reading_videos(store, video, recorded_jobs):
    recorded_jobs.clear()
    assert list_checks() == []
    shutil.rmtree(store / ".mp7gen")
    assert (list_checks(), recorded_jobs) == ([], [])
    assert mp7gen.status(store, verify=True).verified_count == 1


def test_verify_finds_a_change_that_timestamps_do_not_show(store, video, monkeypatch):
    monkeypatch.setattr(store_paths, "compute_stat_signature", lambda file_stat: f"{file_stat.st_size} 0 0")
    run_ingest("films")
    stored_files = read_stored_files(store)
    video.write_bytes(overwrite_bytes(video.read_bytes()))
    assert [list_checks(), list_checks(verify=True), list_checks()] == [[], ["corrupt"], ["corrupt"]]
    assert run_ingest("films") == {"films/a.mp4": "corrupt"}
    assert read_stored_files(store) == stored_files


@pytest.mark.parametrize(
    ("change_video", "expected_checks"),
    [
        (lambda path: os.utime(path, (0, 0)), []),
        (lambda path: path.write_bytes(overwrite_bytes(path.read_bytes())), ["corrupt"]),
        (lambda path: path.write_bytes(truncate_bytes(path.read_bytes())), ["corrupt"]),
        (lambda path: write_block_video(path, 1, 2, 3), ["changed"]),
    ],
)
def test_modified_file_is_read_only_within_the_limit(video, monkeypatch, change_video, expected_checks):
    change_video(video)
    with monkeypatch.context() as patch:
        patch.setattr(fixity, "QUICK_READ_BYTES", 0)
        assert list_checks() == ["changed"]
    assert list_checks() == list_checks(verify=True) == expected_checks


def test_every_file_of_an_image_sequence_is_verified(store):
    Path("scan").mkdir()
    for number in range(30):
        cv2.imwrite(f"scan/{number:06}.tif", make_block_image(1), [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    run_ingest("scan")
    assert mp7gen.status(store, verify=True).verified_count == 1
    frame_path = Path("scan/000017.tif")
    frame_path.write_bytes(overwrite_bytes(frame_path.read_bytes()))
    assert list_checks(verify=True) == ["corrupt"]
    assert list(run_ingest("scan").values()) == ["corrupt"]
    frame_path.unlink()
    assert list_checks(verify=True) == ["corrupt"]


def test_offline_video_and_unreadable_description_are_listed(store, video):
    video.rename("moved.mp4")
    (store / "b.xml").write_text("<Mpeg7><Descr")
    assert list_checks() == ["unreadable", "offline"]
    assert list_checks(ignore="unreadable,offline") == []
    with pytest.raises(OptionError, match=r"ignore must be one of .* got 'ofline'"):
        list_checks(ignore=["ofline"])


def test_damaged_ranges_and_doubtful_boundaries_are_listed(store, video):
    path = store / "a.mp4.xml"
    mp7gen.write(replace_shot(mp7gen.read(path), 1, confidence=0.5), path)
    update_description(path, stretches=(Stretch("stretch-1", make_span(0.4, 0.6), StretchKind.LOST),))
    damaged, doubtful = mp7gen.status(store).findings
    assert damaged.problem == "0.20 s could not be decoded when it was described, first at 00:00:00.400"
    assert doubtful.problem == "1 shot boundary has low confidence"
    mp7gen.edit(path, "confirm", "shot-2")
    assert list_checks() == ["damaged"]


def test_sidecars_are_listed_until_they_are_read(video):
    video.with_suffix(".fr.pac").write_bytes(b"\x01\x00")
    assert list_checks() == ["unread"]
    video.with_suffix(".fr.srt").write_bytes(b"1\n00:00:00,000 --> 00:00:01,000\ncaf\xe9\n")
    assert "is new or has changed" in mp7gen.status("store").findings[0].problem
    run_ingest("films")
    assert "save it as UTF-8" in mp7gen.status("store").findings[0].problem
    video.with_suffix(".fr.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nquay\n")
    run_ingest("films")
    assert list_checks() == []


def test_second_video_stream_is_named_by_ingest_and_status(store, video):
    with av.open(video) as source, av.open("two.mp4", "w") as target:
        streams = [target.add_stream_from_template(source.streams.video[0]) for _ in range(2)]
        for stream in streams:
            source.seek(0)
            for packet in source.demux(video=0):
                if packet.size:
                    packet.stream = stream
                    target.mux(packet)
    [outcome] = mp7gen.ingest("two.mp4", store).outcomes
    [finding] = mp7gen.status(store, ignore="doubtful").findings
    assert finding.problem.startswith("video stream 1 (")
    assert outcome.message == f"two.mp4: {finding.problem}"


def test_missing_and_outdated_passes_are_listed(store, video):
    run_ingest(write_block_video(Path("b.mp4"), 3))
    track = Track("writing-1", TrackKind.WRITING, tool="mp7gen", settings=(("model", "ocr"),))
    media = replace(mp7gen.read(store / "a.mp4.xml").media, has_audio=True, sound=(SoundStream(1, "aac"),))
    update_description(store / "a.mp4.xml", tracks=(track.mark_outdated(),), media=media)
    update_description(store / "b.mp4.xml", fingerprint=None)
    assert [finding.problem for finding in mp7gen.status(store).findings] == [
        "its audio passes are missing or outdated",
        "its writing pass is from an earlier version of the video",
        "it has no fingerprint, so `match` and `duplicates` cannot find it",
        "it lacks the writing pass, which other videos have",
    ]


def test_withdrawn_description_from_a_backup_is_listed(store, video):
    [withdrawal] = mp7gen.remove(video, store)
    assert list_checks() == []
    shutil.copy(withdrawal.description_path, store / "a.mp4.xml")
    assert list_checks() == ["withdrawn"]


def test_command_prints_findings_and_exits_with_1(video, monkeypatch, capsys):
    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["mp7gen", *arguments, "--store", "store"])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or 0, capsys.readouterr().out

    assert run_command("status", "--verify") == (0, "store: 1 video, 1 verified; nothing needs attention\n")
    video.unlink()
    exit_status, output = run_command("status", "--json")
    assert (exit_status, json.loads(output)["check"], Path(json.loads(output)["video"])) == (1, "offline", video)
    assert run_command("remove", "a.mp4.xml")[0] == 0
    assert run_command("status") == (0, "store: 0 videos, 1 more withdrawn; nothing needs attention\n")
