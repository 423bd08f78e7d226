"""The image embeddings of one video, and their binary format, which docs/xml-profile.md specifies."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import Array, Floats
from mp7gen.errors import DescriptionError

_HEADER = struct.Struct("<4sII")  # The magic number, the embedding count and the dimension.
_MAGIC = b"MPV1"
_MAX_DIMENSION = 8192
_TIME_BYTES = 12


def normalise_rows(rows: Array) -> Floats:
    """Scale each row to unit length, as float32."""
    floats = np.asarray(rows, np.float32)
    return np.asarray(floats / np.sqrt(np.vecdot(floats, floats)).clip(1e-9)[..., None], np.float32)


@dataclass(frozen=True)
class FrameEmbeddings:
    """Quantised embeddings of sampled frames, sorted by time. Only an embedding's direction is meaningful."""

    # Shape (n, 3), in milliseconds: the start of the span it represents, the frame's time, and the span's end.
    times: NDArray[np.int32]
    codes: NDArray[np.int8]  # Shape (n, dimension).

    def to_bytes(self) -> bytes:
        compressor = zlib.compressobj(9, strategy=zlib.Z_HUFFMAN_ONLY)  # Sequences of codes do not repeat.
        body = compressor.compress(self.times.astype("<i4").tobytes() + self.codes.tobytes()) + compressor.flush()
        return _HEADER.pack(_MAGIC, *self.codes.shape) + body

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            magic, count, dimension = _HEADER.unpack_from(data)
            body_length = count * (_TIME_BYTES + dimension)
            # Huffman coding needs at least one bit per byte, so reject a larger `body_length` before decompressing.
            if magic != _MAGIC or not 0 < dimension <= _MAX_DIMENSION or body_length > 8 * len(data):
                raise ValueError
            decompressor = zlib.decompressobj()
            body = decompressor.decompress(data[_HEADER.size :], body_length + 1)
            if len(body) != body_length or not decompressor.eof:
                raise ValueError
        except (struct.error, zlib.error, ValueError) as error:
            raise DescriptionError("the frame embeddings are damaged") from error
        times = np.frombuffer(body, "<i4", 3 * count).reshape(count, 3)
        return cls(times, np.frombuffer(body[times.nbytes :], np.int8).reshape(count, dimension))

    def replace_times(self, times_ms: Sequence[tuple[int, int, int] | None]) -> Self:
        """Return a copy in which each embedding has its entry in `times_ms`, or is omitted if that is None."""
        is_retained = np.array([row is not None for row in times_ms], bool)
        times = np.array([row for row in times_ms if row is not None], np.int32).reshape(-1, 3)
        order = times[:, 1].argsort(kind="stable")
        return type(self)(times[order], self.codes[is_retained][order])
