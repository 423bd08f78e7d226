"""Present numbered image files as one video, by prefixing their bytes with an in-memory QuickTime index."""

import logging
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, groupby, pairwise

from mp7gen.errors import NotAVideoError
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Span
from mp7gen.timecode import snap_to_ntsc_rate
from mp7gen.video.sources.frame_headers import detect_codec_tag, parse_frame_header
from mp7gen.video.sources.media_source import Extent, FileEntry, MediaSource, MediaSourceKind

logger = logging.getLogger(__name__)

DEFAULT_SCAN_RATE = Fraction(24)
_MAX_PROBED_FRAMES = 8  # The first frame may be corrupt.
_MAX_HEADER_BYTES = 1 << 16
_TRANSPOSED_BIT = 4  # Of a DPX orientation code.


def read_header_bytes(extent: Extent, codec_tag: bytes) -> bytes:
    """Return the part of the frame file `extent` that has its header. A TIFF's tags may be anywhere in the file."""
    return FileEntry("", (extent,)).read_range(0, extent.length if codec_tag == b"tiff" else _MAX_HEADER_BYTES)


@dataclass(frozen=True)
class ImageSequence:
    """A film scan with one image file per frame, and the codec, frame rate and orientation from its headers."""

    source: MediaSource
    codec_tag: bytes
    rate: Fraction
    is_rate_assumed: bool
    timecode_rate: Fraction
    orientation: int  # As in `FrameHeader`.

    @classmethod
    def from_source(cls, source: MediaSource, rate: Fraction | None) -> ImageSequence:
        """Read the first valid frame header of `source`. `rate` is used if the header has no frame rate."""
        for extent in source.extents[:_MAX_PROBED_FRAMES]:
            frame = FileEntry("", (extent,))
            if codec := detect_codec_tag(frame.read_range(0, 4)):
                header = parse_frame_header(read_header_bytes(extent, codec))
                if rate and header.rate and header.rate != snap_to_ntsc_rate(rate):
                    logger.warning(
                        "%s: ignoring rate %s, as the headers state %s", format_path(source), rate, header.rate
                    )
                rate = header.rate or snap_to_ntsc_rate(rate or DEFAULT_SCAN_RATE)
                return cls(
                    source, codec, rate, header.rate is None, header.timecode_rate or rate, header.orientation or 0
                )
        raise NotAVideoError(f"{format_path(source)}: not a DPX, TIFF, OpenEXR or JPEG 2000 image")

    @property
    def is_transposed(self) -> bool:
        return bool(self.orientation & _TRANSPOSED_BIT)

    def iter_missing_spans(self) -> Iterator[Span]:
        """Yield the spans of the frame numbers that have no file."""
        first_number = self.source.frame_numbers[0]
        for previous_number, next_number in pairwise(self.source.frame_numbers):
            if next_number > previous_number + 1:
                yield Span((previous_number + 1 - first_number) / self.rate, (next_number - first_number) / self.rate)

    def build_index(self) -> bytes:
        """Return the QuickTime header that indexes the frame files when they are concatenated after it."""
        return self._build_index_at(len(self._build_index_at(0)))

    def _build_index_at(self, data_offset: int) -> bytes:
        """Return the QuickTime header for frame data that starts at byte `data_offset`."""
        frame_numbers, sizes = self.source.frame_numbers, [extent.length for extent in self.source.extents]
        frame_count, frame_ticks = len(sizes), self.rate.denominator
        interval_runs = groupby(
            next_number - previous_number
            for previous_number, next_number in pairwise([*frame_numbers, frame_numbers[-1] + 1])
        )
        time_to_sample = [
            value for interval, run in interval_runs for value in (len(list(run)), interval * frame_ticks)
        ]
        sample_description = _build_box(self.codec_tag, struct.pack(">6xH66xHh", 1, 24, -1))
        frame_offsets = accumulate(sizes[:-1], initial=data_offset)
        tables = (
            _build_box(b"stsd", struct.pack(">4xI", 1), sample_description),
            _build_box(b"stts", struct.pack(f">4xI{len(time_to_sample)}I", len(time_to_sample) // 2, *time_to_sample)),
            _build_box(b"stsc", struct.pack(">4x4I", 1, 1, 1, 1)),
            _build_box(b"stsz", struct.pack(f">8xI{frame_count}I", frame_count, *sizes)),
            _build_box(b"co64", struct.pack(f">4xI{frame_count}Q", frame_count, *frame_offsets)),
        )
        duration_ticks = (frame_numbers[-1] + 1 - frame_numbers[0]) * frame_ticks
        timing_fields = struct.pack(">B19xIQ", 1, self.rate.numerator, duration_ticks)
        media = _build_box(b"mdhd", timing_fields, bytes(4)), _build_box(b"hdlr", bytes(4), b"mhlrvide", bytes(13))
        media_box = _build_box(b"mdia", *media, _build_box(b"minf", _build_box(b"stbl", *tables)))
        track_header = _build_box(b"tkhd", bytes(40), _build_display_matrix(self.orientation), bytes(8))
        movie_header = _build_box(b"mvhd", timing_fields, bytes(16), _build_display_matrix(0), bytes(28))
        movie = _build_box(b"moov", movie_header, _build_box(b"trak", track_header, media_box))
        # An `mdat` size of 0 extends to the end of the file.
        return _build_box(b"ftyp", b"qt  ", bytes(4)) + movie + bytes(4) + b"mdat"


def open_image_sequence(source: MediaSource, rate: Fraction | None) -> ImageSequence | None:
    """Return `source` as an image sequence if it is one, or if it is a DPX still whose orientation must be applied."""
    if source.kind is MediaSourceKind.FRAMES:
        return ImageSequence.from_source(source, rate)
    if len(source.extents) == 1 and detect_codec_tag(FileEntry("", source.extents).read_range(0, 4)) == b"dpx ":
        still = ImageSequence.from_source(replace(source, frame_numbers=(0,)), None)
        return still if still.orientation else None
    return None


def read_header_rate(source: MediaSource) -> Fraction | None:
    """Return the frame rate that the headers of `source` state, or None if it is not a scan or they state none."""
    sequence = ImageSequence.from_source(source, None) if source.kind is MediaSourceKind.FRAMES else None
    return sequence.rate if sequence and not sequence.is_rate_assumed else None


def _build_display_matrix(orientation: int) -> bytes:
    """Return the QuickTime matrix for a DPX `orientation` code, which FFmpeg's DPX decoder ignores."""
    x_scale, y_scale = (-(1 << 16) if orientation & bit else 1 << 16 for bit in (1, 2))
    a, b, c, d = (0, y_scale, x_scale, 0) if orientation & _TRANSPOSED_BIT else (x_scale, 0, 0, y_scale)
    return struct.pack(">9i", a, b, 0, c, d, 0, 0, 0, 1 << 30)


def _build_box(box_type: bytes, *contents: bytes) -> bytes:
    content = b"".join(contents)
    return struct.pack(">I4s", 8 + len(content), box_type) + content
