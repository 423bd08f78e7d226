"""Test that decoding a file in parallel chunks gives the same result as one decoder."""

import threading

import av
import numpy as np
import pytest

import mp7gen
from mp7gen.common.frames import FrameBatch
from mp7gen.video.decoding import chunks
from mp7gen.video.decoding.chunk_validation import DependentChunkError
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.video_reader import VideoReader
from tests import synthetic_video

FRAMES = [frame for seed in range(3) for frame in synthetic_video.make_shot_frames(seed, 30, pan=1)]
OPEN_GOP = {"options": {"x264-params": "open-gop=1:scenecut=0:b-adapt=0:keyint=10"}}
MPEG2 = {"codec": "mpeg2video", "options": {"g": "9", "bf": "2"}}
WRITE_OPTIONS_BY_NAME = {
    "closed.mp4": {"options": {"g": "10"}},
    "open.mp4": OPEN_GOP,
    "open.ts": OPEN_GOP,
    "rotated.mov": {**OPEN_GOP, "prepare": lambda stream: stream.set_display_rotation(90)},
    "hevc.mkv": {"codec": "libx265", "options": {"preset": "ultrafast", "x265-params": "log-level=0:keyint=11"}},
    "mpeg2.mpg": MPEG2,
    "mpeg2.mxf": MPEG2,
    "ffv1.mkv": {"codec": "ffv1", "options": {"g": "12"}},
    "jpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "TARGET_CHUNK_PACKETS", 15)
    monkeypatch.setattr(chunks, "MAX_CHUNK_PACKETS", 40)


def decode_video(path, **options):
    with VideoReader(path, checks="quick", **options) as video:
        frames = FrameBatch.concatenate_batches(list(video.decode_batches()))
        assert not video.corruption.compute_lost_spans(video.timeline)
    return frames.frame_indices.tolist(), frames.seconds.tolist(), frames.luma.tobytes(), frames.chroma.tobytes()


def read_chunks(path):
    with Demuxer(path) as demuxer:
        return list(
            chunks.split_into_chunks(
                demuxer.iter_packets(),
                chunks.compute_min_split_ticks(demuxer.stream),
                synthetic_video.WIDTH * synthetic_video.HEIGHT,
            )
        )


@pytest.mark.parametrize("name", WRITE_OPTIONS_BY_NAME)
def test_frames_do_not_depend_on_thread_count(tmp_path, name):
    path = synthetic_video.write_video(tmp_path / name, FRAMES, **WRITE_OPTIONS_BY_NAME[name])
    assert sum(chunk.starts_decoder for chunk in read_chunks(path)) >= 4
    expected = decode_video(path, threads=1)
    assert len(expected[0]) == len(FRAMES)
    assert expected == decode_video(path, parallel=True, threads=1) == decode_video(path, parallel=True, threads=9)


def test_each_frame_of_an_open_gop_belongs_to_one_chunk(tmp_path):
    all_chunks = read_chunks(synthetic_video.write_video(tmp_path / "film.mxf", FRAMES, **MPEG2))
    assert all(chunk.overlap_pts for chunk in all_chunks)
    assert sorted(packet.pts for chunk in all_chunks for packet in chunk.output_packets) == list(range(len(FRAMES)))


def test_long_gop_is_split_into_chunks_that_share_a_decoder(tmp_path):
    path = synthetic_video.write_video(
        tmp_path / "film.mp4", FRAMES, options={"x264-params": "keyint=infinite:scenecut=0"}
    )
    assert [(len(chunk.packets), chunk.starts_decoder, chunk.ends_decoder) for chunk in read_chunks(path)] == [
        (40, True, False),
        (40, False, False),
        (10, False, True),
    ]
    assert decode_video(path, threads=1) == decode_video(path, parallel=True, threads=5)


@pytest.mark.parametrize("name", ["film.mp4", "film.ts"])
def test_dependent_key_frames_fall_back_to_sequential_decoding(tmp_path, name):
    path = synthetic_video.write_video(
        tmp_path / name, FRAMES, options={"x264-params": "intra-refresh=1:scenecut=0:keyint=10"}
    )
    with pytest.raises(DependentChunkError):
        decode_video(path, parallel=True)
    description = mp7gen.describe(path)
    assert (synthetic_video.get_cut_frames(description), description.lost) == ([30, 60], [])


def test_false_key_frame_flags_lose_no_frames(tmp_path):
    with (
        av.open(str(synthetic_video.write_video(tmp_path / "source.mkv", FRAMES))) as source,
        av.open(str(tmp_path / "film.mov"), "w") as output,
    ):
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream, packet.is_keyframe = stream, True
            output.mux(packet)
    description = mp7gen.describe(tmp_path / "film.mov")
    assert (synthetic_video.get_cut_frames(description), description.lost) == ([30, 60], [])


def test_concatenated_short_streams_lose_no_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "TARGET_CHUNK_PACKETS", 36)
    segment_path = synthetic_video.write_video(tmp_path / "one.ts", FRAMES[:30], **MPEG2)
    (tmp_path / "five.ts").write_bytes(segment_path.read_bytes() * 5)
    with pytest.raises(DependentChunkError):
        decode_video(tmp_path / "five.ts", parallel=True)
    assert mp7gen.describe(tmp_path / "five.ts").span.duration == 6


def test_an_error_in_the_caller_stops_every_thread(tmp_path):
    caller = threading.current_thread()

    def raise_interrupt(*_):
        assert threading.current_thread() is caller
        raise KeyboardInterrupt

    path = synthetic_video.write_video(tmp_path / "film.mp4", FRAMES * 4, **OPEN_GOP)
    initial_threads = threading.enumerate()
    with pytest.raises(KeyboardInterrupt):
        mp7gen.describe(path, progress=raise_interrupt)
    assert set(threading.enumerate()) <= set(initial_threads)


def test_colour_conversion_is_the_same_for_one_frame_and_several(tmp_path):
    def set_full_range_bt709(stream):
        stream.cctx.colorspace, stream.cctx.color_range = 1, 2

    red = np.full_like(FRAMES[0], (250, 20, 200))
    one_frame_chroma, two_frame_chroma = (
        decode_video(
            synthetic_video.write_video(
                tmp_path / "film.mkv", [red] * frame_count, codec="ffv1", prepare=set_full_range_bt709
            )
        )[3]
        for frame_count in (1, 2)
    )
    assert one_frame_chroma * 2 == two_frame_chroma
