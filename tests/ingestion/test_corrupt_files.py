"""Test that a corrupt file keeps its description and its checksum, and that a new version does not count as corrupt."""

import wave
from pathlib import Path

import av
import numpy as np
import pytest

import mp7gen
from mp7gen.cli.ingest import _print_outcome_warnings
from mp7gen.errors import OptionError
from tests.ingestion.test_ingest import read_title_and_annotations, run_ingest
from tests.store.builders import add_manual_edits, make_block_image, read_stored_files, write_block_video

pytestmark = pytest.mark.usefixtures("recorded_jobs")


def write_uncompressed_video(path, *seeds, gain=1.0):
    """Write a video whose size depends only on the number of `seeds`. The suffix of `path` selects the container."""
    with av.open(path, "w") as container:
        stream = container.add_stream("wrapped_avframe" if path.suffix == ".y4m" else "rawvideo", rate=25)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 128, 80, "yuv420p"
        for seed in seeds:
            for _ in range(15):
                image = (make_block_image(seed) * gain).astype("uint8")
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())
    return path


def overwrite_bytes(data):
    return data[: len(data) // 2] + b"XXXX" + data[len(data) // 2 + 4 :]


def truncate_bytes(data):
    return data[: len(data) * 6 // 10]


def truncate_at_frame(data):
    return data[: data.index(b"FRAME\n", len(data) * 6 // 10)]


@pytest.mark.parametrize(
    ("name", "corrupt_bytes"),
    [
        ("a.mp4", overwrite_bytes),
        ("a.mp4", truncate_bytes),
        ("a.mp4", lambda _: b""),
        ("a.avi", overwrite_bytes),
        ("a.avi", truncate_bytes),
        ("a.y4m", truncate_at_frame),
    ],
)
def test_corrupt_file_keeps_its_description_until_it_is_restored(store, name, corrupt_bytes):
    video = (write_block_video if name == "a.mp4" else write_uncompressed_video)(Path(name), 1, 2, 3)
    run_ingest(video)
    intact_bytes, stored_files = video.read_bytes(), read_stored_files(store)
    video.write_bytes(corrupt_bytes(intact_bytes))
    for force in (False, True):
        report = mp7gen.ingest(video, store, force=force)
        assert [outcome.action for outcome in report.failed] == ["corrupt"]
        assert report.failed[0].message.startswith(f"{name}: corrupt: ")
        assert read_stored_files(store) == stored_files
    video.write_bytes(intact_bytes)
    assert run_ingest(video) == {name: "unchanged"}


@pytest.mark.parametrize("corrupt_bytes", [overwrite_bytes, truncate_bytes])
def test_accepted_file_gets_the_record(store, corrupt_bytes):
    video = write_uncompressed_video(Path("a.avi"), 1, 2, 3)
    run_ingest(video)
    add_manual_edits(store / "a.avi.xml", title="Harbour", shot_index=0, annotation="tug")
    video.write_bytes(corrupt_bytes(video.read_bytes()))
    assert run_ingest(video, accept_changes=True) == {"a.avi": "described"}
    assert list(read_stored_files(store)) == ["a.avi.xml"]
    assert read_title_and_annotations(store / "a.avi.xml") == ("Harbour", {0: ("tug",)})
    assert run_ingest(video) == {"a.avi": "unchanged"}


@pytest.mark.parametrize(
    ("seeds", "gain", "file_count"), [((1, 2, 3, 4), 0.95, 1), ((5, 6, 7), 1, 2), ((1, 2, 3), 1, 1)]
)
def test_regraded_different_or_trimmed_video_is_not_corrupt(store, seeds, gain, file_count):
    run_ingest(write_uncompressed_video(Path("a.avi"), *range(1, 4 if file_count == 2 else 5)))
    assert run_ingest(write_uncompressed_video(Path("a.avi"), *seeds, gain=gain)) == {"a.avi": "described"}
    assert len(read_stored_files(store)) == file_count


def write_noise_recording(path, seed):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(seed).integers(-9000, 9000, 48_000, np.int16).tobytes())
    return path


def test_corrupt_audio_recording_is_distinguished_from_another_of_the_same_size(store):
    recording = write_noise_recording(Path("a.wav"), 1)
    run_ingest(recording)
    recording.write_bytes(overwrite_bytes(recording.read_bytes()))
    assert run_ingest(recording) == {"a.wav": "corrupt"}
    assert run_ingest(write_noise_recording(recording, 2)) == {"a.wav": "described"}


def test_describe_does_not_replace_the_checksum_of_an_intact_file(store):
    video = write_uncompressed_video(Path("a.avi"), 1, 2)
    mp7gen.write(mp7gen.describe(video), "a.xml")
    video.write_bytes(overwrite_bytes(video.read_bytes()))
    corrupt_description = mp7gen.describe(video)
    with pytest.raises(OptionError, match="its video is now corrupt"):
        mp7gen.write(corrupt_description, "a.xml")
    mp7gen.write(corrupt_description, "a.xml", force=True)
    assert mp7gen.read("a.xml").media.sha256 == corrupt_description.media.sha256


def test_corrupt_file_is_not_reported_as_described(store, capsys):
    video = write_uncompressed_video(Path("a.avi"), 1, 2, 3)
    run_ingest(video)
    video.write_bytes(truncate_bytes(video.read_bytes()))
    [outcome] = mp7gen.ingest(video, store).outcomes
    _print_outcome_warnings(outcome)
    assert "a.avi: unreadable from" in capsys.readouterr().err
