"""Test that decoding only the analysed rows of a DPX scan gives the same analysis frames as decoding every row."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from mp7gen.video.decoding import chunk_decoder
from mp7gen.video.decoding.dpx_rows import reduce_dpx_rows
from mp7gen.video.decoding.frame_sampling import SamplingRequest
from mp7gen.video.sources.media_source import Extent, MediaSource, MediaSourceKind
from mp7gen.video.video_reader import VideoReader

HEIGHT, SCALED_HEIGHT = 1082, 80  # Every third row is read, or every second if the image is transposed.
FRAME_COUNT = 3
ORIENTATION_OFFSET, PACKING_OFFSET, ENCODING_OFFSET = 768, 804, 806


def encode_noise(pixel_format, width=32, seed=0):
    codec = av.CodecContext.create("dpx", "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = width, HEIGHT, pixel_format, Fraction(1, 24)
    image = np.random.default_rng(seed).integers(256, size=(HEIGHT, width, 3), dtype=np.uint8)
    return bytearray((codec.encode(av.VideoFrame.from_ndarray(image, format="rgb24")) + codec.encode())[0])


def write_scan(directory, pixel_format="gbrp10le", width=32, orientation=0):
    """Write `FRAME_COUNT` frames of noise, and return them as a media source."""
    paths = [directory / f"reel_{index:04}.dpx" for index in range(FRAME_COUNT)]
    for index, path in enumerate(paths):
        data = encode_noise(pixel_format, width, seed=index)
        struct.pack_into(">H" if data.startswith(b"SDPX") else "<H", data, ORIENTATION_OFFSET, orientation)
        path.write_bytes(data)
    extents = tuple(Extent(str(path), 0, path.stat().st_size) for path in paths)
    return MediaSource(paths[0], extents, MediaSourceKind.FRAMES, tuple(range(FRAME_COUNT)))


def read_scan(source, **options):
    with VideoReader(source, compute_hash=True, **options) as video:
        (batch,) = video.decode_batches()
        return batch.frame_indices.tolist(), batch.luma.tobytes(), batch.chroma.tobytes(), video.build_media("reel")


@pytest.mark.parametrize(
    ("pixel_format", "width", "orientation", "decoded_height"),
    [
        ("gbrp10le", 33, 0, 360),
        ("gbrp10be", 32, 2, 360),
        ("gbrp10le", 32, 5, 541),
        ("gbrp12be", 32, 0, 360),
        ("gbrp12le", 33, 0, HEIGHT),
        ("rgb48le", 32, 0, HEIGHT),
        ("gray", 32, 0, HEIGHT),
    ],
)
def test_analysis_frames_are_unchanged(tmp_path, monkeypatch, pixel_format, width, orientation, decoded_height):
    source = write_scan(tmp_path, pixel_format, width, orientation)
    decode_packet, decoded_heights = chunk_decoder.decode_packet, []

    def record_heights(codec, packet):
        frames = decode_packet(codec, packet)
        decoded_heights.extend(frame.height for frame in frames)
        return frames

    monkeypatch.setattr(chunk_decoder, "decode_packet", record_heights)
    actual = read_scan(source, threads=2)
    assert decoded_heights == [decoded_height] * FRAME_COUNT
    monkeypatch.setattr(chunk_decoder, "reduce_dpx_rows", lambda packet, scaled_height: None)
    assert actual == read_scan(source, threads=2)


def test_samples_for_recognition_have_every_row(tmp_path):
    samples = []
    read_scan(write_scan(tmp_path), sampling=SamplingRequest(samples.append, HEIGHT))
    assert [sample.rgb.shape for sample in samples] == [(HEIGHT, 32, 3)]


def test_truncated_compressed_or_packed_image_is_left_to_the_decoder():
    intact = bytes(encode_noise("gbrp10le"))
    assert reduce_dpx_rows(av.Packet(intact), SCALED_HEIGHT).full_size == (32, HEIGHT)
    for data in (
        intact[:-1],
        intact[:100],
        b"JUNK" + intact[4:],
        intact[:4] + bytes(4) + intact[8:],
        intact[:PACKING_OFFSET] + b"\0\0" + intact[PACKING_OFFSET + 2 :],
        intact[:ENCODING_OFFSET] + b"\1\0" + intact[ENCODING_OFFSET + 2 :],
    ):
        assert reduce_dpx_rows(av.Packet(data), SCALED_HEIGHT) is None
