"""Describe an audio recording by running all audio passes over one decoding."""

import logging
from dataclasses import replace
from fractions import Fraction

from mp7gen.analysis.audio.audio_passes import AudioPasses
from mp7gen.analysis.audio.block_feed import SAMPLE_RATE
from mp7gen.analysis.audio.envelope import AudioEnvelope
from mp7gen.analysis.audio.results import AudioResults
from mp7gen.analysis.audio.sections import build_sections
from mp7gen.analysis.audio_levels import RESAMPLER_TAPS
from mp7gen.analysis.library_threads import limit_library_threads
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import VideoError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Description, Media, Span, Track, TrackKind, Waveform
from mp7gen.model.baseline import build_baseline
from mp7gen.model.unread_streams import remove_unread_streams
from mp7gen.pipeline_passes import DescribeRequest, DescriptionPasses, PassRequest, check_file_unchanged
from mp7gen.video.audio_demuxer import AudioDemuxer
from mp7gen.video.streams.audio_reader import AudioReader

logger = logging.getLogger(__name__)

PROGRESS_INTERVAL_PACKETS = 64


def describe_audio(request: DescribeRequest) -> Description:
    """Describe the audio recording at `request.path`."""
    recognition = request.recognition
    for name in sorted(recognition.passes.keys() - recognition.select_audio_passes().passes.keys()):
        logger.info("%s: the %s pass does not apply to an audio recording", format_path(request.path), name)
    recognition_passes = request.load_recognition_passes(is_audio_only=True)
    with AudioDemuxer(request.path, compute_hash=True) as demuxer, limit_library_threads():
        passes, envelope = DescriptionPasses(request, demuxer, recognition_passes), AudioEnvelope(SAMPLE_RATE)
        passes.audio_reader.add_listener(SAMPLE_RATE, envelope.add_samples, filter_taps=RESAMPLER_TAPS)
        _decode_audio(demuxer, passes.audio_reader, request.progress)
        media = demuxer.build_media(request.media_uri, request.settings.frame_rate)
        audio_end_seconds = passes.audio_passes.end_seconds
        end_seconds = audio_end_seconds or passes.captions.read_seconds  # A capture may have only its teletext.
        span = Span(Fraction(0), Fraction(round(end_seconds * 1000), 1000))
        caption_results = passes.captions.build_results(end_seconds)
        if span.duration <= 0 or not (audio_end_seconds or caption_results.tracks):
            raise VideoError(f"{demuxer.file.display_path}: no audio could be decoded")
        audio_results = passes.audio_passes.build_results(span, has_audio=True)
        class_cues = [cue for track in audio_results.tracks if track.kind is TrackKind.AUDIO for cue in track.cues]
        description = Description(
            media=media,
            span=span,
            scenes=build_sections(span, class_cues, envelope.compute_levels_db(span.end_exclusive)),
            waveform=envelope.build_waveform(span.end_exclusive),
            settings=remove_unread_streams(passes.build_setting_pairs(media), caption_results.stream_indices),
        )
        stretches = demuxer.loss_log.list_stretches(span, passes.audio_reader.failed_spans)
        description = passes.complete_description(description, stretches, caption_results.tracks, audio_results)
    return replace(description, baseline=build_baseline(description))


def run_audio_passes(
    request: PassRequest, media: Media, span: Span, *, include_audio_passes: bool, audio_selection: str | None
) -> tuple[tuple[Track, ...], AudioResults]:
    """Run passes on an already described audio recording. See `pipeline.run_additional_passes`."""
    passes = request.load_recognition_passes(is_audio_only=True)
    with AudioDemuxer(request.path, compute_hash=True) as demuxer, limit_library_threads():
        audio_reader = AudioReader(demuxer, audio_selection, request.progress)
        audio_passes = AudioPasses(audio_reader) if include_audio_passes else None
        passes.register_audio_listeners(audio_reader)
        _decode_audio(demuxer, audio_reader, request.progress)
        check_file_unchanged(demuxer, media)
        audio_results = audio_passes.build_results(span, has_audio=True) if audio_passes else AudioResults()
        return passes.build_tracks(span), audio_results


def measure_waveform(path: StrPath) -> Waveform:
    """Decode the audio file at `path` only for its waveform, as for a query, which has no description."""
    with AudioDemuxer(path) as demuxer:
        audio_reader, envelope = AudioReader(demuxer), AudioEnvelope(SAMPLE_RATE)
        audio_reader.add_listener(SAMPLE_RATE, envelope.add_samples, filter_taps=RESAMPLER_TAPS)
        _decode_audio(demuxer, audio_reader, None)
        return envelope.build_waveform(Fraction(max(demuxer.loss_log.end_seconds, 0.1)))


def _decode_audio(demuxer: AudioDemuxer, audio_reader: AudioReader, progress: ProgressCallback | None) -> None:
    for packet_index, seconds in enumerate(demuxer.iter_packet_times()):
        if progress and packet_index % PROGRESS_INTERVAL_PACKETS == 0:
            progress(seconds, demuxer.declared_end)
    audio_reader.flush()
