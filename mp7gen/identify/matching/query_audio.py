"""Compute the audio fingerprint of a query: a sound file, a video's sound track, or a description."""

from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from mp7gen.analysis.audio.block_feed import SAMPLE_RATE, BlockFeed
from mp7gen.analysis.audio_levels import RESAMPLER_TAPS
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import VideoError
from mp7gen.filesystem.paths import StrPath
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.fingerprint.audio.peak_picking import AudioFingerprinter
from mp7gen.model import Media, Span, StretchKind

if TYPE_CHECKING:
    from mp7gen.video.streams.audio_reader import AudioReader


class QueryFingerprinter:
    """Fingerprint the audio that `audio_reader` decodes. Create it before the first packet is read."""

    def __init__(self, audio_reader: AudioReader) -> None:
        self._audio_reader, self._fingerprinter = audio_reader, AudioFingerprinter()
        self._feed = BlockFeed(self._fingerprinter.add_block)
        audio_reader.add_listener(SAMPLE_RATE, self._feed.add_samples, filter_taps=RESAMPLER_TAPS, can_defer=True)

    @property
    def end_seconds(self) -> Fraction:
        return Fraction(self._feed.end_sample, SAMPLE_RATE)

    def build_fingerprint(self) -> AudioFingerprint:
        """Return the fingerprint, which is empty if there is no audio. Call it once, after the last packet."""
        self._audio_reader.flush()
        self._feed.flush()
        return self._fingerprinter.build_fingerprint()


class AudioQuery(NamedTuple):
    """A decoded sound file."""

    fingerprint: AudioFingerprint
    media: Media
    span: Span
    lost: list[Span]


def read_audio_query(path: StrPath, progress: ProgressCallback | None) -> AudioQuery:
    """Decode and fingerprint the audio recording at `path`."""
    from mp7gen.video.audio_demuxer import AudioDemuxer
    from mp7gen.video.streams.audio_reader import AudioReader

    with AudioDemuxer(path) as demuxer:
        audio_reader = AudioReader(demuxer)
        fingerprinter = QueryFingerprinter(audio_reader)
        for seconds in demuxer.iter_packet_times():
            if progress:
                progress(seconds, demuxer.declared_end)
        fingerprint = fingerprinter.build_fingerprint()
        if not fingerprinter.end_seconds:
            raise VideoError(f"{demuxer.file.display_path}: no audio could be decoded")
        span = Span(Fraction(0), fingerprinter.end_seconds)
        stretches = demuxer.loss_log.list_stretches(span, audio_reader.failed_spans)
        lost_spans = [lost_span for lost_span, kind in stretches if kind is StretchKind.LOST]
        return AudioQuery(fingerprint, demuxer.build_media(str(path), None), span, lost_spans)
