"""The audio fingerprint's binary format: the spectrogram's peaks, in 2 bytes each.

Version 1 is little-endian. The header is "M7AF", the version (8 bits) and the block count (32 bits). A block is 32
frames of 16 ms. Each block's peak count follows (8 bits), and then the peaks in time order. From the lowest bit, a peak
holds its tier (3 bits), its band (8 bits) and its frame within the block (5 bits). Each block's level ends the
data (8 bits).
"""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import AnyFloats, Array, Booleans, Integers
from mp7gen.common.index_arrays import concatenate_ranges
from mp7gen.errors import DescriptionError

FRAME_SECONDS = 0.016
BLOCK_FRAMES = 32
_BLOCK_SECONDS = BLOCK_FRAMES * FRAME_SECONDS
MAX_BLOCK_PEAKS = 64  # In base64, this limits an hour to 1.22 MB.
BAND_COUNT, TIER_COUNT = 256, 8
MAX_SALIENT_TIER = 1  # About 12 peaks a second. A re-encoded copy keeps nearly all of them, in some tier.
MIN_HERTZ, MAX_HERTZ = 100.0, 3700.0
_BAND_OFFSET_HERTZ = 300.0  # Bands are evenly spaced in log(frequency + this): 4 Hz to 36 Hz wide.
_BAND_LOG_WIDTH = float(np.log((MAX_HERTZ + _BAND_OFFSET_HERTZ) / (MIN_HERTZ + _BAND_OFFSET_HERTZ))) / (BAND_COUNT - 1)

_MAGIC, _VERSION = b"M7AF", 1
_HEADER = struct.Struct("<4sBI")


def convert_hertz_to_bands(hertz: Array) -> AnyFloats:
    """Return the fractional band of each frequency."""
    return np.asarray(np.log((hertz + _BAND_OFFSET_HERTZ) / (MIN_HERTZ + _BAND_OFFSET_HERTZ)) / _BAND_LOG_WIDTH)


def shift_bands(bands: Array, frequency_ratio: float) -> AnyFloats:
    """Return the fractional band of each of `bands` after its frequency is multiplied by `frequency_ratio`."""
    hertz = np.exp(bands * _BAND_LOG_WIDTH) * (MIN_HERTZ + _BAND_OFFSET_HERTZ) - _BAND_OFFSET_HERTZ
    return convert_hertz_to_bands(hertz * frequency_ratio)


def _is_in_time_order(block_offsets: Integers, packed_peaks: NDArray[np.uint16]) -> bool:
    """Return whether the frame within a block decreases only where a block starts. Range lookups depend on this."""
    frames = packed_peaks >> 11
    is_decrease = np.zeros(len(frames) + 1, bool)
    is_decrease[1:-1] = frames[1:] < frames[:-1]
    is_decrease[block_offsets] = False
    return not is_decrease.any()


@dataclass(frozen=True, slots=True)
class Peaks:
    """Spectrogram peaks in time order, as parallel arrays. Tier 0 holds the locally most salient peaks."""

    frames: Integers
    bands: Integers
    tiers: Integers

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, selection: slice | Booleans | Integers) -> Peaks:
        return Peaks(self.frames[selection], self.bands[selection], self.tiers[selection])


@dataclass(frozen=True, slots=True)
class AudioFingerprint:
    """Packed peaks, which are unpacked on demand. Frame n is centred on `n * FRAME_SECONDS` seconds."""

    block_offsets: Integers  # Block n's peaks are `packed_peaks[block_offsets[n] : block_offsets[n + 1]]`.
    packed_peaks: NDArray[np.uint16]
    # The median power of each block's salient peaks, in dB above the weakest peak that is stored.
    block_levels: NDArray[np.uint8]

    @classmethod
    def from_bytes(cls, data: bytes) -> AudioFingerprint:
        """Parse a serialized fingerprint. Raises `DescriptionError` if it is corrupt or has another version."""
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise DescriptionError("the audio fingerprint is not one of mp7gen's")
        _, version, block_count = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise DescriptionError(f"the audio fingerprint has version {version}, and this release reads {_VERSION}")
        peaks_offset = _HEADER.size + block_count
        peak_counts = np.frombuffer(data[_HEADER.size : peaks_offset], np.uint8)
        block_offsets = np.cumulative_sum(peak_counts, dtype=np.int64, include_initial=True)
        levels_offset = peaks_offset + 2 * int(block_offsets[-1])
        if len(data) != levels_offset + block_count:
            raise DescriptionError("the audio fingerprint is damaged")
        packed_peaks = np.frombuffer(data, "<u2", int(block_offsets[-1]), peaks_offset)
        if peak_counts.max(initial=0) > MAX_BLOCK_PEAKS or not _is_in_time_order(block_offsets, packed_peaks):
            raise DescriptionError("the audio fingerprint is damaged")
        return cls(block_offsets, packed_peaks, np.frombuffer(data, np.uint8, offset=levels_offset))

    @classmethod
    def from_peaks(cls, peaks: Peaks, frame_count: int) -> AudioFingerprint:
        """Pack `peaks`, whose frames are below `frame_count`. Every block gets the level 0."""
        peak_counts = np.bincount(peaks.frames // BLOCK_FRAMES, minlength=-(-frame_count // BLOCK_FRAMES))
        packed_peaks = (peaks.frames % BLOCK_FRAMES) << 11 | peaks.bands << 3 | peaks.tiers
        block_offsets = np.cumulative_sum(peak_counts, include_initial=True)
        return cls(block_offsets, packed_peaks.astype("<u2"), np.zeros(len(peak_counts), np.uint8))

    def to_bytes(self) -> bytes:
        peak_counts = np.diff(self.block_offsets).astype(np.uint8)
        header = _HEADER.pack(_MAGIC, _VERSION, len(peak_counts))
        return header + peak_counts.tobytes() + self.packed_peaks.tobytes() + self.block_levels.tobytes()

    @property
    def frame_count(self) -> int:
        """The duration in frames, rounded up to whole blocks."""
        return (len(self.block_offsets) - 1) * BLOCK_FRAMES

    def measure_audible_seconds(self, start_seconds: float = 0, end_seconds: float = np.inf) -> float:
        """Return the duration of the blocks in a time range that have peaks, which excludes silence and tone."""
        block_starts = np.flatnonzero(np.diff(self.block_offsets)) * _BLOCK_SECONDS
        overlaps = np.minimum(block_starts + _BLOCK_SECONDS, end_seconds) - np.maximum(block_starts, start_seconds)
        return float(overlaps.clip(0, None).sum())

    def copy_range(self, start_seconds: float, end_seconds: float) -> AudioFingerprint:
        """Return a fingerprint of the nearest whole blocks to a time range, whose times start at 0."""
        first_block, end_block = (
            min(max(round(seconds / _BLOCK_SECONDS), 0), len(self.block_offsets) - 1)
            for seconds in (start_seconds, end_seconds)
        )
        offsets = self.block_offsets[first_block : end_block + 1]
        packed_peaks = self.packed_peaks[offsets[0] : offsets[-1]].copy()
        return AudioFingerprint(offsets - offsets[0], packed_peaks, self.block_levels[first_block:end_block].copy())

    def get_levels(self, frames: Integers) -> AnyFloats:
        """Return the level of the block that holds each of `frames`."""
        return self.block_levels[frames // BLOCK_FRAMES].astype(float)

    def unpack_peaks(self, first_frame: int = 0, end_frame: int | None = None) -> Peaks:
        """Return the peaks from `first_frame` up to `end_frame`. The range may extend beyond the fingerprint."""
        end_frame = self.frame_count if end_frame is None else max(end_frame, 0)
        first_block = min(max(first_frame, 0), self.frame_count) // BLOCK_FRAMES
        offsets = self.block_offsets[first_block : max(first_block, -(-end_frame // BLOCK_FRAMES)) + 1]
        packed = self.packed_peaks[offsets[0] : offsets[-1]].astype(np.int64)
        blocks = np.repeat(np.arange(first_block, first_block + len(offsets) - 1), offsets[1:] - offsets[:-1])
        frames = blocks * BLOCK_FRAMES + (packed >> 11)
        first_index, end_index = frames.searchsorted([first_frame, end_frame])
        return Peaks(frames, packed >> 3 & 255, packed & 7)[first_index:end_index]

    def unpack_ranges(self, first_frames: Integers, end_frames: Integers, max_tier: int) -> tuple[Peaks, Integers]:
        """Return the concatenated peaks of several ranges of frames up to `max_tier`, and the peak count of each."""
        first_blocks = first_frames.clip(0, self.frame_count) // BLOCK_FRAMES
        block_counts = -(-end_frames.clip(0, self.frame_count) // BLOCK_FRAMES) - first_blocks
        blocks = concatenate_ranges(first_blocks, block_counts)
        block_sizes = self.block_offsets[blocks + 1] - self.block_offsets[blocks]
        peak_ranges = self.block_offsets[np.stack([first_blocks, first_blocks + block_counts], axis=1)].tolist()
        packed = np.concatenate([self.packed_peaks[:0], *(self.packed_peaks[start:end] for start, end in peak_ranges)])
        indices = np.flatnonzero(packed & 7 <= max_tier)
        block_indices = np.arange(len(blocks), dtype=np.int32).repeat(block_sizes).take(indices).astype(np.intp)
        range_indices = np.arange(len(block_counts)).repeat(block_counts).take(block_indices)
        packed = packed.take(indices).astype(np.int64)
        frames = blocks.take(block_indices) * BLOCK_FRAMES + (packed >> 11)
        is_in_range = (frames >= first_frames.take(range_indices)) & (frames < end_frames.take(range_indices))
        peak_counts = np.bincount(range_indices[is_in_range], minlength=len(block_counts))
        return Peaks(frames, packed >> 3 & 255, packed & 7)[is_in_range], peak_counts
