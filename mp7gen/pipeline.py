"""Describe a video by running all passes over one decoding, and retry with safer decoder settings if it fails."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf

from mp7gen.analysis.audio.audio_passes import AudioPasses
from mp7gen.analysis.audio.results import AudioResults
from mp7gen.analysis.library_threads import limit_library_threads
from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.analysis.video_analysis import analyse_video
from mp7gen.audio_pipeline import describe_audio, run_audio_passes
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.common.log_support import log_duration
from mp7gen.editing.chapter_scenes import apply_chapters, mark_chapters_read
from mp7gen.editing.merge.scene_refresh import refresh_scenes
from mp7gen.editing.scene_detail import renumber_scenes
from mp7gen.errors import LimitError, NotAVideoError, VideoError
from mp7gen.filesystem.network_shares import record_named_share
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Description, Media, Span, StretchKind, Track
from mp7gen.model.baseline import build_baseline
from mp7gen.model.caption_results import CaptionResults
from mp7gen.pipeline_passes import DescribeRequest, DescriptionPasses, PassRequest, check_file_unchanged
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.speech.vocabulary_option import Vocabulary
from mp7gen.recognition.subjects.subject_settings import find_embedding_track
from mp7gen.recognition.subjects.subject_track import build_subject_track
from mp7gen.recognition.subjects.thesaurus import GENERAL_THESAURUS_NAME, Thesaurus
from mp7gen.recognition.subjects.thesaurus_reader import resolve_thesaurus
from mp7gen.settings import Settings
from mp7gen.video.audio_demuxer import is_audio_recording
from mp7gen.video.captions.caption_reader import CaptionReader, has_teletext_without_pictures
from mp7gen.video.decoding.chunk_validation import DependentChunkError
from mp7gen.video.decoding.decoder_factory import CheckLevel
from mp7gen.video.sources.container_opening import resolve_video_source
from mp7gen.video.streams.audio_reader import AudioReader
from mp7gen.video.streams.subtitle_tracks import EmbeddedSubtitleReader, reread_subtitle_streams
from mp7gen.video.video_reader import CorruptStreamError, VideoReader

logger = logging.getLogger(__name__)

# The recognition tracks, the audio results, and the captions if they were read.
type PassResults = tuple[tuple[Track, ...], AudioResults, CaptionResults | None]


def describe(
    path: StrPath,
    *,
    settings: Settings = Settings(),  # noqa: B008
    recognise: str | Iterable[str] | RecognitionOptions | None = None,
    language: str | None = None,
    vocabulary: Vocabulary | None = None,
    pictures_model: StrPath | None = None,
    speech_model: StrPath | None = None,
    writing_model: StrPath | None = None,
    thesaurus: StrPath | Thesaurus | None = GENERAL_THESAURUS_NAME,
    uri: str | None = None,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
) -> Description:
    """Describe a video or an audio recording.

    Corruption does not raise: `Description.lost` lists the time ranges that could not be decoded.

    `path` may be any file of an image sequence, a disc title or a spanned recording, or the directory of an image
    sequence or a disc. `uri` replaces the path in the description. `progress` is called with the seconds processed and
    the duration in the file's header. `threads` is the number of cores to use, and has no effect on the result.

    `recognise` selects additional passes: "pictures", "speech", "writing" or "all". `language` is that of the speech
    and the on-screen text, such as "de"; by default it is detected. Each model is a Hugging Face name or a directory.
    `vocabulary` has names and terms, or text files of them, that guide the spelling of the transcript.
    `thesaurus` is the file of terms from which the "pictures" pass chooses subjects, or None for no subjects.
    """
    recognition = RecognitionOptions.from_arguments(
        recognise, language, vocabulary, pictures=pictures_model, speech=speech_model, writing=writing_model
    )
    subject_thesaurus = resolve_thesaurus(thesaurus, recognition)
    record_named_share(path)
    with log_duration(logger, "%s: describing", format_path(path)):
        request = DescribeRequest(resolve_video_source(path), recognition, progress, threads, settings, uri)
        description = _describe_source(request)
        description = renumber_scenes(apply_chapters(mark_chapters_read(refresh_scenes(description))))
        if subject_thesaurus and (embedding_track := find_embedding_track(description.tracks)):
            subject_track = build_subject_track(description, embedding_track, subject_thesaurus)
            description = replace(description, tracks=(*description.tracks, subject_track))
        return refresh_titles(description)


def _describe_source(request: DescribeRequest) -> Description:
    if is_audio_recording(request.path):
        return describe_audio(request)
    try:
        description = _run_with_decoder_fallbacks(partial(_describe_video, request))
    except LimitError, VideoError:
        if not has_teletext_without_pictures(request.path):
            raise
        return describe_audio(request)
    return replace(description, tracks=_repeat_passes(request, description.tracks, description.media, description.span))


def run_additional_passes(
    request: PassRequest,
    media: Media,
    span: Span,
    shot_starts: list[float],
    *,
    include_audio_passes: bool,
    include_captions: bool = False,
    audio_selection: str | None = None,
) -> PassResults:
    """Run the recognition passes of `request` on a described video, and optionally the audio passes and captions.

    If no pass needs frames, none is decoded. Raises `VideoError` if the file's SHA-256 differs from `media.sha256`.
    """
    path, recognition, progress = request.path, request.recognition, request.progress

    def run_attempt(check_level: CheckLevel, *, allow_chunking: bool) -> PassResults:
        passes = request.load_recognition_passes()
        passes.add_shot_starts(shot_starts, inf)
        with (
            VideoReader(
                path,
                stream=media.stream,
                rate=media.frame_rate,
                compute_hash=True,
                threads=request.threads,
                checks=check_level,
                parallel=allow_chunking,
                sampling=passes.sampling,
            ) as video,
            limit_library_threads(),
        ):
            subtitles = EmbeddedSubtitleReader(video) if include_captions else None
            captions = CaptionReader(video) if include_captions else None
            audio_reader = AudioReader(video, audio_selection, progress)
            audio_passes = AudioPasses(audio_reader) if include_audio_passes else None
            passes.register_audio_listeners(audio_reader)
            passes.register_packet_listeners(video)
            for _ in video.decode_batches() if passes.sampling else video.iter_packets():
                if progress:
                    seconds = (
                        audio_passes.end_seconds
                        if audio_passes and not recognition.passes
                        else passes.processed_seconds
                    )
                    if captions and not (audio_passes or recognition.passes):
                        seconds = captions.read_seconds
                    progress(seconds, float(span.end_exclusive))
            audio_reader.flush()
            check_file_unchanged(video, media)
            audio_results = (
                audio_passes.build_results(span, has_audio=media.has_audio) if audio_passes else AudioResults()
            )
            caption_results = captions.build_results(float(span.end_exclusive)) if captions else None
            if caption_results and subtitles:
                caption_results = subtitles.add_to_results(caption_results)
            return passes.build_tracks(span), audio_results, caption_results

    with log_duration(logger, "%s: running additional passes", format_path(path)):
        if media.is_audio_only:
            tracks, audio_results = run_audio_passes(
                request, media, span, include_audio_passes=include_audio_passes, audio_selection=audio_selection
            )
            return tracks, audio_results, reread_subtitle_streams(path) if include_captions else None
        tracks, audio_results, caption_results = _run_with_decoder_fallbacks(run_attempt)
        return _repeat_passes(request, tracks, media, span), audio_results, caption_results


def _repeat_passes(request: PassRequest, tracks: tuple[Track, ...], media: Media, span: Span) -> tuple[Track, ...]:
    """Return `tracks` after decoding again for any pass that needs a language which only the first run revealed."""
    repeated = request.recognition.plan_repeat(tracks)
    if not repeated.passes:
        return tracks
    logger.info("%s: reading the on-screen text again, in the language that was found", format_path(request.path))
    repeat_request = replace(request, recognition=repeated)
    new_tracks = run_additional_passes(repeat_request, media, span, [], include_audio_passes=False)[0]
    new_track_by_id = {track.id: track for track in new_tracks}
    return tuple(new_track_by_id.get(track.id, track) for track in tracks)


def _run_with_decoder_fallbacks[Result](run_attempt: Callable[..., Result]) -> Result:
    """Call `run_attempt` with the fastest decoder settings, and retry with slower ones if they fail.

    If a chunk cannot be decoded independently, retry without chunking. If the video is corrupt, retry with thorough
    checks.
    """
    with suppress(CorruptStreamError):
        with suppress(DependentChunkError):
            return run_attempt("quick", allow_chunking=True)
        logger.warning("a chunk cannot be decoded independently; decoding again without chunks")
        return run_attempt("quick", allow_chunking=False)
    logger.warning("the video stream is corrupt; decoding again with thorough checks")
    return run_attempt("thorough", allow_chunking=False)


def _describe_video(request: DescribeRequest, check_level: CheckLevel, *, allow_chunking: bool) -> Description:
    settings, recognition_passes = request.settings, request.load_recognition_passes()
    with VideoReader(
        request.path,
        stream=settings.stream,
        rate=settings.frame_rate,
        compute_hash=True,
        threads=request.threads,
        checks=check_level,
        parallel=allow_chunking,
        skip_frames=not settings.every_frame,
        sampling=recognition_passes.sampling,
    ) as video:
        if video.is_still:
            raise NotAVideoError(f"{video.file.display_path}: the file is a still image, not a video")
        passes = DescriptionPasses(request, video, recognition_passes)
        recognition_passes.register_packet_listeners(video)
        analysis = analyse_video(
            video,
            passes.audio_reader,
            passes.audio_passes.levels,
            settings,
            request.progress,
            recognition_passes.add_shot_starts,
        )
        timeline = video.timeline
        stretches = [
            *analysis.stretches,
            *((span, StretchKind.LOST) for span in video.corruption.compute_lost_spans(timeline)),
            *((timeline.get_span(frame, frame + 1), StretchKind.BREAK) for frame in timeline.break_indices),
        ]
        media, span = video.build_media(request.media_uri), timeline.get_span(0, len(timeline))
        audio_results = passes.audio_passes.build_results(span, has_audio=media.has_audio)
        caption_results = passes.captions.build_results(float(span.end_exclusive))
        description = Description(
            media=media,
            span=span,
            scenes=analysis.scenes,
            transitions=analysis.transitions,
            index=analysis.index,
            fingerprint=analysis.fingerprint,
            settings=caption_results.update_settings(passes.build_setting_pairs(media)),
        )
        stream_tracks = *caption_results.tracks, *video.build_recording_tracks()
        description = passes.complete_description(description, sorted(stretches), stream_tracks, audio_results)
    return replace(description, baseline=replace(build_baseline(description), scene_scores=analysis.scene_scores))
