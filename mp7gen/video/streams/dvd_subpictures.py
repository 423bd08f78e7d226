"""Find the subtitle streams of a DVD program stream that FFmpeg does not list.

A program stream has no table of its streams, and PyAV drops those that start after the first seconds, as most do.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from typing import Any

import av
import numpy as np

from mp7gen.video import container_headers as headers
from mp7gen.video.packet_reader import PacketReader

PACK_BYTES, BLOCK_BYTES = 2048, 1 << 20
SAMPLE_BLOCK_COUNT = 64  # about 80 s of a disc in all, and dialogue has a subtitle every few seconds
_PACK_START = np.frombuffer(b"\0\0\1\xba", np.uint8)
_PACK_HEADER_BYTES, _PRIVATE_STREAM_START = 14, np.frombuffer(b"\0\0\1\xbd", np.uint8)
_SUBPICTURE_IDS = range(0x20, 0x40)


def _iter_subpicture_packs(block: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the stream id and the bytes of each subpicture pack in `block`, which starts at a pack."""
    packs = np.frombuffer(block, np.uint8, len(block) - len(block) % PACK_BYTES).reshape(-1, PACK_BYTES)
    has_pack_start = (packs[:, :4] == _PACK_START).all(axis=1)
    is_private = (packs[:, _PACK_HEADER_BYTES : _PACK_HEADER_BYTES + 4] == _PRIVATE_STREAM_START).all(axis=1)
    for pack in map(bytes, packs[has_pack_start & is_private]):
        stream_id = pack[_PACK_HEADER_BYTES + 9 + pack[_PACK_HEADER_BYTES + 8]]
        if stream_id in _SUBPICTURE_IDS:
            yield stream_id, pack


def _read_unlisted_packs(demuxer: PacketReader, *, is_sampled: bool) -> dict[str, list[bytes]]:
    """Return the packs of each unlisted subtitle stream by its name, such as "stream 0x20"."""
    if demuxer.format != "mpeg":
        return {}
    listed_ids = {stream.id for stream in demuxer.container.streams}
    packs_by_name = defaultdict(list)
    offsets = range(0, demuxer.file.size, BLOCK_BYTES)
    for offset in offsets[:: ceil(len(offsets) / SAMPLE_BLOCK_COUNT) if is_sampled else 1]:
        for stream_id, pack in _iter_subpicture_packs(demuxer.file.read_at(offset, BLOCK_BYTES)):
            if stream_id not in listed_ids:
                packs_by_name[f"stream {stream_id:#x}"].append(pack)
    return dict(sorted(packs_by_name.items()))


def sample_unlisted_stream_names(demuxer: PacketReader) -> list[str]:
    """Return the names of the unlisted subtitle streams that a sample of the file has."""
    return list(_read_unlisted_packs(demuxer, is_sampled=True))


def open_unlisted_streams(demuxer: PacketReader) -> dict[str, Any]:
    """Read the whole file, and return by its name an in-memory container for each unlisted subtitle stream."""
    return {
        name: av.open(io.BytesIO(b"".join(packs)), "r", format="mpeg", **headers.build_open_options())
        for name, packs in _read_unlisted_packs(demuxer, is_sampled=False).items()
    }
