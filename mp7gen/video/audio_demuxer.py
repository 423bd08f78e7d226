"""Read an audio recording: a file that has audio and no moving picture."""

from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from math import ceil

from mp7gen.errors import LimitError, NotAVideoError, VideoError
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Media
from mp7gen.timecode import Timecode, snap_to_ntsc_rate
from mp7gen.video import container_headers as headers
from mp7gen.video.demuxer import BROADCAST_FORMATS
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.sources import wave
from mp7gen.video.sources.container_opening import resolve_video_or_still
from mp7gen.video.sources.media_source import MediaSourceKind
from mp7gen.video.streams.audio_losses import AudioLossLog
from mp7gen.video.streams.audio_probe import AudioFormatProbe

DEFAULT_TIMECODE_RATE = Fraction(25)
_CODECS_WITH_CHECKSUMS = {"ac3", "eac3", "flac", "tta", "wavpack"}  # By default FFmpeg does not verify them.
MAX_DURATION_HOURS = 96  # MPEG-7's time points have two digits for the hours.


def is_audio_recording(path: StrPath) -> bool:
    """Return whether the file at `path` has audio and no moving picture."""
    source = resolve_video_or_still(path)
    if source.kind is not MediaSourceKind.STREAM:
        return False
    with PacketReader(source) as reader:
        return headers.is_audio_only(reader.container)


class AudioDemuxer(PacketReader):
    """Passes the packets of an audio recording to `listeners`. `stream` is its first decodable audio stream."""

    def __init__(self, path: StrPath, *, compute_hash: bool = False) -> None:
        super().__init__(path, compute_hash=compute_hash)
        with ExitStack() as failure_cleanup:
            failure_cleanup.callback(self.close)
            if not self.container.streams.audio:
                raise NotAVideoError(f"{self.file.display_path}: the file has no audio stream")
            if not (streams := [stream for stream in self.container.streams.audio if stream.cctx is not None]):
                raise VideoError(f"{self.file.display_path}: FFmpeg has no decoder for the audio codec")
            failure_cleanup.pop_all()
        for stream in streams:
            if stream.cctx.name in _CODECS_WITH_CHECKSUMS:
                stream.cctx.options = {**stream.cctx.options, "err_detect": "crccheck+explode"}
        self.stream = streams[0]
        self.declared_end = headers.get_declared_end(self.container, self.stream)
        self.loss_log = AudioLossLog(self, self.stream)
        self._audio_probe = AudioFormatProbe(self.container, can_change=self.format in BROADCAST_FORMATS)

    def iter_packet_times(self) -> Iterator[float]:
        """Read the whole file. After each packet has gone to its listener, yield the seconds read so far."""
        for packet in self.iter_all_packets():
            self.loss_log.add_packet(packet)
            if self.loss_log.end_seconds >= MAX_DURATION_HOURS * 3600:
                raise LimitError(f"{self.file.display_path}: longer than the limit of {MAX_DURATION_HOURS} hours")
            if packet is not None:
                self._audio_probe.add_packet(packet)
                self._dispatch_packet(packet)
                yield self.loss_log.end_seconds

    def build_media(self, uri: str, fallback_rate: Fraction | None) -> Media:
        """Return the technical metadata. `fallback_rate` is the timecode rate if the file declares none.

        Call it after reading every packet.
        """
        recorder_metadata = wave.read_recorder_metadata(self.file)
        declared_rate = recorder_metadata.timecode_rate or self._find_timecode_track_rate()
        rate = snap_to_ntsc_rate(declared_rate or fallback_rate or DEFAULT_TIMECODE_RATE)
        return Media(
            uri=uri,
            sha256=self.file.compute_sha256(),
            file_size=self.media_source.size,
            container=self.container_format,
            frame_rate=rate,
            has_audio=True,
            start_timecode=self._compute_start_timecode(rate, recorder_metadata),
            reel=recorder_metadata.tape_name or headers.get_reel_name(self.container, self.stream),
            sound=self._audio_probe.describe_streams(),
            rate_assumed=declared_rate is None,
            files=self.media_source.file_count,
            is_audio_only=True,
        )

    def _find_timecode_track_rate(self) -> Fraction | None:
        """Return the rate that a timecode tag implies. Only drop frame implies one, and only by convention."""
        timecode_string = headers.get_start_timecode(self.container, self.stream) or ""
        return Fraction(30000, 1001) if ";" in timecode_string else None

    def _compute_start_timecode(self, rate: Fraction, recorder_metadata: wave.RecorderMetadata) -> str | None:
        """Return the timecode of the frame that contains the first sample, or None if the file has no timecode."""
        time_reference, sample_rate = (
            headers.get_time_reference(self.container, self.stream),
            self.stream.cctx.sample_rate,
        )
        # Most programs write 0 for no timecode. A lossy copy may inherit the tag at another sample rate.
        if not (
            (time_reference or recorder_metadata.timecode_rate) and sample_rate and self.stream.cctx.codec.lossless
        ):
            return headers.get_start_timecode(self.container, self.stream)
        is_drop_frame = recorder_metadata.is_drop_frame and rate.denominator == 1001 and round(rate) % 30 == 0
        # A frame boundary may lie between two samples, and recorders round it down.
        frame_number = ceil(Fraction(time_reference + 1, sample_rate) * rate) - 1
        return Timecode(rate, is_drop_frame).format_frame_number(frame_number)
