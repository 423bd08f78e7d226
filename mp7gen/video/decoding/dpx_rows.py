"""Remove the rows that the analysis skips from a DPX image (SMPTE 268), so that FFmpeg does not unpack them."""

import struct
from typing import Any, NamedTuple

import av
import numpy as np

from mp7gen.video.conversion.frame_scaling import compute_row_step

_BYTE_ORDERS_BY_SIGNATURE = {b"SDPX": ">", b"XPDS": "<"}
# The image offset, and the first element's width, height, descriptor, bit depth, packing and encoding.
_HEADER_FORMAT, _HEADER_BYTES, _HEIGHT_OFFSET = "4xI764xII20xB2xBHH", 808, 776
_RGB_DESCRIPTOR, _FILLED_PACKINGS = 50, (1, 2)
# By bit depth. The other depths are decoded to interleaved RGB, of which the scaler reads other rows.
_PIXEL_BYTES_BY_DEPTH = {10: 4, 12: 6}


class ReducedImage(NamedTuple):
    """A packet with some rows of an image, and the (width, height) of the whole image."""

    packet: Any
    full_size: tuple[int, int]


def reduce_dpx_rows(packet: Any, scaled_height: int) -> ReducedImage | None:
    """Return a DPX image with only the rows of `packet` that `FrameScaler` reads to produce `scaled_height` rows.

    Returns None if that is every row, or unless `packet` is a complete, uncompressed RGB image of 10 or 12 bits.
    """
    data = memoryview(packet)
    if len(data) < _HEADER_BYTES or not (byte_order := _BYTE_ORDERS_BY_SIGNATURE.get(bytes(data[:4]))):
        return None
    image_offset, width, height, descriptor, depth, packing, encoding = struct.unpack_from(
        byte_order + _HEADER_FORMAT, data
    )
    row_bytes, row_step = width * _PIXEL_BYTES_BY_DEPTH.get(depth, 0), compute_row_step(height, scaled_height)
    is_supported = descriptor == _RGB_DESCRIPTOR and packing in _FILLED_PACKINGS and not encoding
    # Writers disagree on whether a row is padded to a multiple of 4 bytes.
    has_whole_words = row_bytes > 0 and row_bytes % 4 == 0
    is_complete = _HEADER_BYTES <= image_offset <= len(data) - height * row_bytes
    if not (row_step > 1 and is_supported and has_whole_words and is_complete):
        return None
    row_count = height // row_step
    reduced_packet = av.Packet(image_offset + row_count * row_bytes)
    reduced_data = memoryview(reduced_packet)
    reduced_data[:image_offset] = data[:image_offset]
    struct.pack_into(byte_order + "I", reduced_data, _HEIGHT_OFFSET, row_count)
    rows = np.ndarray((row_count, row_bytes), np.uint8, data, image_offset, (row_step * row_bytes, 1))
    np.ndarray(rows.shape, np.uint8, reduced_data, image_offset)[:] = rows
    for name in ("pts", "dts", "duration", "is_keyframe", "is_corrupt"):
        setattr(reduced_packet, name, getattr(packet, name))
    return ReducedImage(reduced_packet, (width, height))
