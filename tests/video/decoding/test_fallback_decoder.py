"""Test that only corrupt chunks are decoded a second time."""

import av
import numpy as np
import pytest

from mp7gen.video.decoding.chunk_decoder import ChunkDecoder
from mp7gen.video.video_reader import VideoReader
from tests import synthetic_video


@pytest.fixture(scope="module")
def frames():
    return synthetic_video.make_shot_frames(1, 100, pan=1) * 5


def record_packet_counts(monkeypatch):
    """Return a list that receives the packet count of every `ChunkDecoder.decode_chunk` call."""
    packet_counts, decode_chunk = [], ChunkDecoder.decode_chunk
    monkeypatch.setattr(
        ChunkDecoder,
        "decode_chunk",
        lambda self, chunk: packet_counts.append(len(chunk.packets)) or decode_chunk(self, chunk),
    )
    return packet_counts


def decode_video(path, **options):
    with VideoReader(path, **options) as video:
        luma = np.concatenate([batch.luma for batch in video.decode_batches()])
        return luma, video.corruption.compute_lost_spans(video.timeline), video.timeline.break_indices


@pytest.mark.slow
@pytest.mark.parametrize("corruption_seconds", [6, 13])
@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.mpg", "mpeg2video")])
def test_only_the_corrupt_chunk_is_decoded_again(tmp_path, monkeypatch, frames, name, codec, corruption_seconds):
    path = synthetic_video.write_video(
        tmp_path / name, frames, codec=codec, options={"g": "25", "bf": "2", "sc_threshold": "0"}
    )
    with av.open(path) as container:
        offset = next(
            packet.pos
            for packet in container.demux()
            if packet.pos and packet.pts * packet.time_base >= corruption_seconds
        )
    data = bytearray(path.read_bytes())
    data[offset + 1000 : offset + 1600] = np.random.default_rng(2).bytes(600)
    path.write_bytes(data)
    _, expected, _ = decode_video(path, checks="thorough")

    packet_counts = record_packet_counts(monkeypatch)
    luma, lost_spans, breaks = decode_video(path, checks="quick", parallel=True, threads=1)
    assert (lost_spans, breaks, bool(lost_spans)) == (expected, [], True)
    assert sum(packet_counts) < 650
    assert np.array_equal(luma, decode_video(path, checks="quick", parallel=True, threads=9)[0])


def test_intact_stream_with_pauses_is_decoded_once(tmp_path, monkeypatch, frames):
    timestamps = [index + index // 24 for index in range(300)]
    path = synthetic_video.write_video(
        tmp_path / "a.ts", frames[:300], codec="mpeg2video", timestamps=timestamps, muxing={"muxrate": "9000000"}
    )
    packet_counts = record_packet_counts(monkeypatch)
    assert (decode_video(path, checks="quick", parallel=True)[1], sum(packet_counts)) == ([], 300)
