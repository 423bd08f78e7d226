"""The fingerprint's binary format: four samples per second, each a sketch and its attributes in 50 bytes.

Version 1 is little-endian. The header is "M7FP", the version (8 bits), the first sample's start in seconds (a 64-bit
float) and the sample count (32 bits). Each sample is 48 bytes of five base-3 cells each, in row-major order, followed
by 16 bits. From the lowest bit, these hold the width of the side bars (6 bits, in 128ths of the frame), the height of
the top and bottom bars (5 bits, in 80ths) and the flatness (5 bits).
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.errors import DescriptionError
from mp7gen.fingerprint.sketch import CELL_COUNT

# The frame size is part of the format, like `find_bars`: neither may change when the shot analysis does.
FRAME_WIDTH, FRAME_HEIGHT = 128, 80
SAMPLE_RATE = 4  # samples per second
MAX_BAR_PIXELS = (50, 31)  # on each side: (horizontal, vertical)

_MAGIC, _VERSION = b"M7FP", 1
_HEADER = struct.Struct("<4sBdI")
SAMPLE_DTYPE = np.dtype([("cells", np.uint8, CELL_COUNT // 5), ("frame", "<u2")])
_BATCH_SAMPLES = 2048
_BASE3_POWERS = 3 ** np.arange(5, dtype=np.uint8)
_CELLS_BY_BYTE = (np.arange(256)[:, None] // _BASE3_POWERS % 3 - 1).astype(np.int8)


def iter_batches(sample_count: int) -> Iterator[slice]:
    """Yield at least one slice, to divide `sample_count` samples so that their sketches take little memory."""
    return (slice(start, start + _BATCH_SAMPLES) for start in range(0, max(sample_count, 1), _BATCH_SAMPLES))


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """A sequence of packed samples, which are unpacked on demand.

    Sample n covers the quarter of a second that starts at `start + n / SAMPLE_RATE` seconds.
    """

    start: float
    samples: NDArray[np.void]

    @classmethod
    def from_bytes(cls, data: bytes) -> Fingerprint:
        """Parse a serialized fingerprint. Raises `DescriptionError` if it is corrupt or has another version."""
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise DescriptionError("the fingerprint is not one of mp7gen's")
        _, version, start, sample_count = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise DescriptionError(f"the fingerprint has version {version}, and this release reads {_VERSION}")
        if len(data) != _HEADER.size + sample_count * SAMPLE_DTYPE.itemsize or not abs(start) < 1e10:
            raise DescriptionError("the fingerprint is damaged")
        return cls(start, np.frombuffer(data, SAMPLE_DTYPE, offset=_HEADER.size))

    @classmethod
    def from_sketches(cls, start: float, sketches: Integers, bars: Integers, flatness: AnyFloats) -> Fingerprint:
        """Pack (n, CELL_COUNT) `sketches`, (n, 2) `bars` in pixels and (n,) `flatness` values into n samples."""
        samples = np.empty(len(sketches), SAMPLE_DTYPE)
        samples["cells"] = (sketches + 1).astype(np.uint8).reshape(-1, CELL_COUNT // 5, 5) @ _BASE3_POWERS
        samples["frame"] = bars[:, 0] | bars[:, 1] << 6 | np.rint(flatness * 31).astype(int) << 11
        return cls(start, samples)

    def to_bytes(self) -> bytes:
        return _HEADER.pack(_MAGIC, _VERSION, self.start, len(self)) + self.samples.tobytes()

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, sample_slice: slice) -> Fingerprint:
        return Fingerprint(self.start + sample_slice.indices(len(self))[0] / SAMPLE_RATE, self.samples[sample_slice])

    def unpack_sketches(self, sample_indices: Integers | slice = slice(None)) -> NDArray[np.float32]:
        """Return the (samples, CELL_COUNT) sketches of the image inside the bars, with values -1, 0 and 1."""
        cells: NDArray[np.int8] = _CELLS_BY_BYTE.take(self.samples["cells"][sample_indices], axis=0)
        return cells.reshape(-1, CELL_COUNT).astype(np.float32)

    def unpack_bars(self) -> Integers:
        """Return (samples, 2) bar sizes: the horizontal and vertical pixels on each side of the fingerprint frame."""
        attribute_bits = self.samples["frame"].astype(int)
        return np.asarray(np.minimum(np.stack([attribute_bits & 63, attribute_bits >> 6 & 31], axis=1), MAX_BAR_PIXELS))

    def unpack_flatness(self) -> AnyFloats:
        """Return the fraction of each sample's image that has uniform brightness.

        It is high in titles, countdowns and test cards.
        """
        return np.asarray((self.samples["frame"] >> 11) / 31)
