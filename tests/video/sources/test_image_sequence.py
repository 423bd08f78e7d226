"""Test that numbered image files are read as one video, and that photographs are not."""

import hashlib
import struct
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest

import mp7gen
from mp7gen.cli import build_application
from mp7gen.errors import NotAVideoError, OptionError
from mp7gen.model import Span
from mp7gen.video.sources import frame_headers
from mp7gen.video.sources.frame_headers import FrameHeader, parse_frame_header
from mp7gen.video.verified_video import find_verified_video
from mp7gen.video.video_reader import VideoReader
from tests import synthetic_video
from tests.video.synthetic_streams import IMAGE_CODECS, write_image_sequence


@pytest.fixture(scope="module")
def frames():
    return [
        cv2.resize(image, (128, 80))
        for image in synthetic_video.make_shot_frames(1, 18, pan=3) + synthetic_video.make_shot_frames(2, 18)
    ]


@pytest.mark.parametrize("suffix", IMAGE_CODECS)
def test_numbered_frames_are_one_video(tmp_path, frames, suffix):
    # The numbers go from two digits to three.
    paths = write_image_sequence(tmp_path / "reel", frames, suffix, first_number=90)
    description = mp7gen.describe(tmp_path / "reel")
    media = description.media
    assert synthetic_video.get_cut_times(description) == [Fraction(18, 24)]
    assert description.span == Span(0, Fraction(36, 24))
    assert (media.frame_rate, media.rate_assumed, media.files, description.lost) == (24, True, 36, [])
    content = b"".join(path.read_bytes() for path in paths)
    assert (media.sha256, media.file_size) == (hashlib.sha256(content).hexdigest(), len(content))
    assert media.uri.endswith(paths[0].name)
    assert mp7gen.describe(paths[7]) == description


def test_missing_frames_are_lost_spans_and_stills_use_the_given_rate(tmp_path, frames):
    paths = write_image_sequence(tmp_path / "reel", frames)
    paths[5].unlink()
    paths[6].write_bytes(b"")
    description = mp7gen.describe(paths[0], settings=mp7gen.Settings(rate=18))
    assert synthetic_video.get_cut_times(description) == [1]
    assert description.lost == [Span(Fraction(5, 18), Fraction(7, 18))]
    stills = find_verified_video(description, None).extract_stills([17 / 18, 1.0], lambda _, rgb: rgb.astype(int))
    assert [abs(still - frames[17 + index]).mean() < 2 for index, still in enumerate(stills)] == [True, True]


def test_reader_opens_a_later_frame_as_a_single_image(tmp_path, frames):
    paths = write_image_sequence(tmp_path / "reel", frames[:4])
    for path, expected_frame_count in ((paths[0], 4), (paths[0].parent, 4), (paths[2], 1)):
        with VideoReader(path) as video:
            assert sum(map(len, video.decode_batches())) == expected_frame_count


def draw_text_page(seed):
    rng, image = np.random.default_rng(seed), np.full((400, 300, 3), 235, np.uint8)
    for line in range(40, 370, 12):
        words = " ".join("".join(rng.choice(list("etaoinshrdlum"), rng.integers(2, 9))) for _ in range(8))
        cv2.putText(image, words[: rng.integers(10, 45) if rng.random() < 0.2 else 45], (25, line), 0, 0.35, (20,) * 3)
    return image


@pytest.mark.parametrize(
    "draw_image", [lambda seed: synthetic_video.make_textured_image(seed, 128, 80), draw_text_page]
)
def test_photographs_and_pages_are_not_a_video(tmp_path, draw_image):
    paths = write_image_sequence(tmp_path / "album", [draw_image(seed) for seed in range(20)], "tif")
    with pytest.raises(NotAVideoError, match="20 numbered images are unrelated stills"):
        mp7gen.describe(tmp_path / "album")
    with VideoReader(paths[0]) as video:
        assert video.is_still


def test_link_outside_the_directory_is_not_joined(tmp_path, frames):
    paths = write_image_sequence(tmp_path / "reel", frames[:6])
    paths[5].rename(tmp_path / "elsewhere.dpx")
    synthetic_video.create_symlink_or_skip(paths[5], tmp_path / "elsewhere.dpx")
    assert mp7gen.describe(paths[0]).media.files == 5


def list_actions(report):
    return [(outcome.source.name, outcome.action) for outcome in report.outcomes]


def test_ingest_tracks_an_image_sequence_and_keeps_the_given_rate(store, recorded_jobs, frames):
    paths = write_image_sequence(Path("films/reel"), frames)
    name = paths[0].name
    assert list_actions(mp7gen.ingest("films", store)) == [(name, "described")]
    assert list_actions(mp7gen.ingest(paths[3:6], store)) == [(name, "unchanged")]
    assert list_actions(mp7gen.ingest("films", store, settings=mp7gen.Settings(rate=18))) == [(name, "described")]
    Path("films").rename("moved")
    assert list_actions(mp7gen.ingest("moved", store)) == [(name, "relinked")]
    Path("moved/reel", paths[-1].name).unlink()
    assert list_actions(mp7gen.ingest("moved", store)) == [(name, "corrupt")]
    assert list_actions(mp7gen.ingest("moved", store, accept_changes=True)) == [(name, "described")]
    (description,) = map(mp7gen.read, store.glob("*.xml"))
    assert (description.media.frame_rate, description.media.files) == (18, 35)


@pytest.mark.slow
def test_ingest_summary_counts_skipped_files(store, run_cli, frames):
    write_image_sequence(Path("films/reel"), frames[:4])
    write_image_sequence(
        Path("films/album"), [synthetic_video.make_textured_image(seed, 128, 80) for seed in range(9)], "tif"
    )
    Path("films/notes.txt").write_text("reel 1")
    result = run_cli("ingest", "films", "--store", store, "--rate", "16")
    assert (result.returncode, result.stdout) == (0, b"store: 1 described, 10 files passed over (9 .tif, 1 .txt)\n")
    assert [mp7gen.read(path).span.duration for path in store.glob("*.xml")] == [Fraction(1, 4)]


def test_cinemadng_tags_give_a_tiffs_rate_and_timecode():
    tags = struct.pack("<H" + "HHII" * 2 + "I", 2, 51043, 1, 8, 38, 51044, 10, 1, 46, 0)
    frame = (
        b"II*\0" + struct.pack("<I", 8) + tags + bytes([0x12, 0x03, 0x02, 0x10, 0, 0, 0, 0]) + struct.pack("<ii", 18, 1)
    )
    assert parse_frame_header(frame)[:2] == (18, 0x10020312)
    assert parse_frame_header(frame[:30]) == FrameHeader()


def patch_dpx_field(offset, field_format, value):
    def patch_header(data, index):
        byte_order = ">" if data.startswith(b"SDPX") else "<"
        (image_offset,) = struct.unpack_from(f"{byte_order}I", data, 4)
        header = bytearray(data[:image_offset].ljust(2048, b"\0"))
        struct.pack_into(f"{byte_order}I", header, 4, 2048)
        struct.pack_into(byte_order + field_format, header, offset, value)
        return bytes(header) + data[image_offset:]

    return patch_header


# How each orientation of SMPTE 268 stores an image: the direction of a line, then of successive lines.
STORED_IMAGE_BY_ORIENTATION = {
    0: lambda image: image,
    1: lambda image: image[:, ::-1],
    2: lambda image: image[::-1],
    3: lambda image: image[::-1, ::-1],
    4: lambda image: image.swapaxes(0, 1),
    5: lambda image: image[:, ::-1].swapaxes(0, 1),
    6: lambda image: image[::-1].swapaxes(0, 1),
    7: lambda image: image[::-1, ::-1].swapaxes(0, 1),
    0xFFFF: lambda image: image,
}


@pytest.mark.parametrize("orientation", STORED_IMAGE_BY_ORIENTATION)
def test_dpx_orientation_is_applied(tmp_path, frames, orientation):
    stored_image = np.ascontiguousarray(STORED_IMAGE_BY_ORIENTATION[orientation](frames[0]))
    write_image_sequence(tmp_path / "reel", [stored_image] * 2, patch_header=patch_dpx_field(768, "H", orientation))
    description = mp7gen.describe(tmp_path / "reel")
    assert description.media.aspect == Fraction(128, 80)
    (still,) = find_verified_video(description, None).extract_stills([0.0], lambda _, rgb: rgb.astype(int))
    assert abs(still - frames[0]).mean() < 2


def test_dpx_orientation_is_applied_to_a_still(tmp_path, frames):
    upright_paths = write_image_sequence(tmp_path / "upright", frames[:2])
    flipped_images = [np.ascontiguousarray(image[::-1]) for image in frames[:2]]
    flipped_paths = write_image_sequence(
        tmp_path / "flipped", flipped_images, patch_header=patch_dpx_field(768, "H", 2)
    )
    luma_planes = []
    for path in upright_paths[1], flipped_paths[1]:
        with VideoReader(path) as video:
            assert video.is_still
            luma_planes.append(next(video.decode_batches()).luma.astype(int))
    assert abs(luma_planes[0] - luma_planes[1]).mean() < 1


def test_rate_option_that_the_headers_override_is_reported(store, recorded_jobs, frames):
    write_image_sequence(Path("reel"), frames[:3], patch_header=patch_dpx_field(1724, "f", 24.0))
    with pytest.raises(OptionError, match="headers state no frame rate"):
        build_application(["describe"])(["describe", "reel", "--rate", "18"], standalone_mode=False)
    assert mp7gen.ingest("reel", store, settings=mp7gen.Settings(rate=24)).warnings == []
    (warning,) = mp7gen.ingest("reel", store, settings=mp7gen.Settings(rate=18)).warnings
    assert "headers state 24" in warning


def test_placeholder_rate_in_a_dpx_header_is_ignored(tmp_path, frames):
    write_image_sequence(tmp_path / "reel", frames[:3], patch_header=patch_dpx_field(1940, "f", 1.0))
    media = mp7gen.describe(tmp_path / "reel", settings=mp7gen.Settings(rate=18)).media
    assert (media.frame_rate, media.rate_assumed) == (18, True)


def test_ingest_corrects_a_stored_placeholder_rate(store, recorded_jobs, frames, monkeypatch):
    write_image_sequence(Path("reel"), frames, patch_header=patch_dpx_field(1940, "f", 1.0))
    with monkeypatch.context() as patch:
        patch.setattr(frame_headers, "PLACEHOLDER_RATE", 0)
        mp7gen.ingest("reel", store)
    (path,) = store.glob("*.xml")
    mp7gen.edit(path, "split", "9")
    mp7gen.ingest("reel", store, settings=mp7gen.Settings(rate=18))
    assert synthetic_video.get_cut_times(mp7gen.read(path)) == [Fraction(1, 2), 1]


@pytest.mark.parametrize(("code", "name"), [(7, "JPEG"), (50000, "Zstandard")])
def test_undecodable_tiff_scan_is_an_error_that_names_its_format(store, recorded_jobs, frames, code, name):
    def set_compression(data, index):
        offset = data.index(struct.pack("<HHI", 259, 3, 1)) + 8
        return data[:offset] + struct.pack("<H", code) + data[offset + 2 :]

    write_image_sequence(Path("films/reel"), frames[:9], "tif", patch_header=set_compression)
    (outcome,) = mp7gen.ingest("films", store).outcomes
    assert outcome.action == "failed"
    assert f"cannot decode their format (16-bit TIFF with {name} compression)" in outcome.message
