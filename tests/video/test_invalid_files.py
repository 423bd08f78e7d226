"""Test corrupt, truncated and non-video files, and unusual file names."""

import hashlib
import os
import socket
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from av.stream import Disposition

import mp7gen
from mp7gen.errors import LimitError, NotAVideoError, VideoError
from mp7gen.filesystem.uris import resolve_media_uri
from tests import synthetic_video

FRAMES = [frame for seed in range(6) for frame in synthetic_video.make_shot_frames(seed, 25, pan=1)]
GOP_OPTIONS = {"options": {"g": "25", "bf": "2"}}
WRITE_OPTIONS_BY_NAME = {
    "film.mp4": {**GOP_OPTIONS, "muxing": {"movflags": "faststart"}},
    "film.mkv": GOP_OPTIONS,
    "film.ts": GOP_OPTIONS,
    "film.mpg": {**GOP_OPTIONS, "codec": "mpeg2video"},
    "film.mxf": {**GOP_OPTIONS, "codec": "mpeg2video"},
    "film.avi": {**GOP_OPTIONS, "codec": "mpeg4"},
}


@pytest.fixture(scope="module", params=WRITE_OPTIONS_BY_NAME)
def intact_video(request, tmp_path_factory):
    return synthetic_video.write_video(
        tmp_path_factory.mktemp("intact") / request.param, FRAMES, **WRITE_OPTIONS_BY_NAME[request.param]
    )


def test_intact_file_has_no_lost_spans(intact_video):
    description = mp7gen.describe(intact_video)
    assert (synthetic_video.get_cut_frames(description), description.stretches) == ([25, 50, 75, 100, 125], ())
    assert description.media.sha256 == hashlib.sha256(intact_video.read_bytes()).hexdigest()


@pytest.mark.parametrize("fill_type", ["zeros", "noise"])
def test_corruption_in_the_middle_is_located(intact_video, tmp_path, fill_type):
    data = bytearray(intact_video.read_bytes())
    offset, size = len(data) * 9 // 20, len(data) // 10
    data[offset : offset + size] = bytes(size) if fill_type == "zeros" else np.random.default_rng(1).bytes(size)
    (corrupt_path := tmp_path / intact_video.name).write_bytes(data)
    description = mp7gen.describe(corrupt_path)
    assert description.lost
    assert all(1.5 < span.start < span.end_exclusive < 4.5 for span in description.lost)
    assert abs(description.span.duration - 6) < 0.1
    assert {25, 125} <= set(synthetic_video.get_cut_frames(description))
    assert description == mp7gen.describe(corrupt_path, threads=1) == mp7gen.describe(corrupt_path, threads=7)
    assert mp7gen.read(mp7gen.to_xml(description)) == description


@pytest.mark.parametrize("codec", ["mpeg2video", "mpeg4", "libx264", "mjpeg"])
def test_corruption_inside_one_packet_is_located(tmp_path, codec):
    pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    path = synthetic_video.write_video(
        tmp_path / "film.mov", FRAMES[:50], codec=codec, pix_fmt=pix_fmt, options={"g": "25"}
    )
    with av.open(str(path)) as container:
        packet = next(packet for packet in container.demux() if packet.pts * packet.time_base == 1)
    data, size = bytearray(path.read_bytes()), packet.size // 4
    data[packet.pos + size : packet.pos + 2 * size] = np.random.default_rng(2).bytes(size)
    path.write_bytes(data)
    (lost_span,) = mp7gen.describe(path).lost
    assert 0.9 < lost_span.start <= 1 < lost_span.end_exclusive <= 2


def test_truncated_file_reports_its_missing_end(intact_video, tmp_path):
    (truncated_path := tmp_path / intact_video.name).write_bytes(
        intact_video.read_bytes()[: intact_video.stat().st_size * 3 // 5 + 1]
    )
    description = mp7gen.describe(truncated_path)
    assert synthetic_video.get_cut_frames(description)[:2] == [25, 50]
    assert abs(description.lost[-1].start - description.span.end_exclusive) < 0.5
    if intact_video.suffix not in (".ts", ".mpg"):  # These formats declare no duration.
        assert abs(description.lost[-1].end_exclusive - 6) < 0.1


def test_a_partial_description_exits_3(tmp_path, run_cli):
    path = synthetic_video.write_video(tmp_path / "film.mkv", FRAMES[:75])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = run_cli("describe", path)
    assert result.returncode == 3
    assert result.stderr.count(b"\n") == 1
    assert b"to 00:00:03.000" in result.stderr
    assert mp7gen.read(result.stdout).lost[0].end_exclusive == Fraction(3)


def test_mp4_without_index_is_reported_as_a_corrupt_video(tmp_path):
    path = synthetic_video.write_video(tmp_path / "film.mp4", FRAMES[:25])
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(VideoError, match="header or index is damaged") as error_info:
        mp7gen.describe(path)
    assert not isinstance(error_info.value, NotAVideoError)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("create_input", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "directory"),
        pytest.param(
            lambda path: os.mkfifo(path),
            "not a regular file",
            marks=pytest.mark.posix,
        ),
        (lambda path: path.write_text("Shot list\n" * 500), "not a video"),
        (lambda path: path.write_bytes(cv2.imencode(".png", FRAMES[0])[1]), "still image"),
    ],
)
def test_non_video_gives_one_error_line_and_leaves_output_unchanged(tmp_path, run_cli, create_input, cause):
    create_input(tmp_path / "film.mp4")
    (tmp_path / "out.xml").write_text("<Mpeg7/>")
    result = run_cli("describe", "film.mp4", "-o", "out.xml", cwd=tmp_path, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "film.mp4" in result.stderr
    assert cause in result.stderr
    assert (tmp_path / "out.xml").read_text() == "<Mpeg7/>"


def test_cover_art_is_not_a_video(tmp_path):
    with av.open(str(tmp_path / "song.flac"), "w") as container:
        music = container.add_stream("flac", 8000, layout="mono")
        cover = container.add_stream("png", width=256, height=160)
        cover.cctx.pix_fmt, cover.disposition = "rgb24", Disposition.attached_pic
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
        silence.sample_rate = 8000
        container.mux([*cover.encode(av.VideoFrame.from_ndarray(FRAMES[0], format="rgb24")), *cover.encode()])
        container.mux([*music.encode(silence), *music.encode()])
    assert mp7gen.describe(tmp_path / "song.flac").media.is_audio_only


PLAYLISTS = [
    "ffconcat version 1.0\nfile {}\n",
    "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
]


@pytest.mark.parametrize("playlist", PLAYLISTS)
@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
def test_a_playlist_opens_neither_files_nor_the_network(tmp_path, monkeypatch, playlist, name):
    monkeypatch.chdir(tmp_path)
    secret = synthetic_video.write_video(tmp_path / "secret.ts", FRAMES[:25])
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (secret.name, secret, f"http://127.0.0.1:{server.getsockname()[1]}/secret.ts"):
            (tmp_path / name).write_text(playlist.format(target))
            with pytest.raises(NotAVideoError):
                mp7gen.describe(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_oversized_frame_is_rejected_before_decoding(tmp_path):
    path = synthetic_video.write_video(tmp_path / "film.avi", FRAMES[:2], codec="ffv1")
    data = bytearray(path.read_bytes())
    offset = data.index(b"strf") + 12
    data[offset : offset + 8] = (15000).to_bytes(4, "little") * 2
    path.write_bytes(data)
    with pytest.raises(LimitError, match="exceeds the limit of 100,000,000 pixels"):
        mp7gen.describe(path)


UNUSUAL_NAMES = ["a b.mp4", "été.mp4", "影片.mp4", "100%d.mp4", "#1.mp4", "a.iso#1", "-x.mp4"]
if os.name != "nt":
    UNUSUAL_NAMES += ["#1?.mp4", "http:x.mp4", "a\n\x01.mp4", os.fsdecode(b"\xff.mp4")]


@pytest.mark.parametrize("name", UNUSUAL_NAMES)
def test_unusual_file_names_round_trip_through_the_uri(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    synthetic_video.write_video(tmp_path / "film.mp4", FRAMES[:3]).rename(name)
    uri = mp7gen.read(mp7gen.to_xml(mp7gen.describe(name))).media.uri
    assert str(resolve_media_uri(uri)) == name


@pytest.mark.slow
@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "libx264"), ("a.mxf", "mpeg2video")])
def test_unfinished_file_is_reported_as_truncated(tmp_path, run_cli, name, codec):
    path = tmp_path / name
    flush_options = {"flush_packets": "1"} | ({"cluster_time_limit": "200"} if name == "a.mkv" else {})
    with av.open(tmp_path / f"writing-{name}", "w", container_options=flush_options) as writer:
        stream = writer.add_stream(codec, 25, width=synthetic_video.WIDTH, height=synthetic_video.HEIGHT)
        for frame in synthetic_video.make_shot_frames(1, 100):
            writer.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        path.write_bytes((tmp_path / f"writing-{name}").read_bytes())  # The state that a power failure would leave.
    result = run_cli("describe", path)
    assert (result.returncode, b"its end is cut off" in result.stderr) == (3, True)
    assert not mp7gen.describe(tmp_path / f"writing-{name}").lost


@pytest.mark.slow
@pytest.mark.parametrize(("format_name", "codec"), [("matroska", "libx264"), ("mxf", "mpeg2video")])
def test_piped_file_is_complete_unless_truncated(tmp_path, format_name, codec):
    blocks = []
    with av.open(SimpleNamespace(write=blocks.append), "w", format_name) as writer:
        stream = writer.add_stream(codec, 25, width=synthetic_video.WIDTH, height=synthetic_video.HEIGHT)
        for frame in synthetic_video.make_shot_frames(1, 40, pan=2):
            writer.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        writer.mux(stream.encode())
    data, path = b"".join(blocks), tmp_path / "a"
    path.write_bytes(data)
    assert not mp7gen.describe(path).lost
    path.write_bytes(data[: len(data) * 9 // 10])
    description = mp7gen.describe(path)
    assert description.lost[-1].end_exclusive > description.span.end_exclusive
