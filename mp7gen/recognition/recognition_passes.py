"""Run the requested recognition passes during one decoding of a video, and build a track from each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import ceil, floor
from threading import Event, Thread

from mp7gen.common.arrays import Floats
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.common.extras import has_extra
from mp7gen.common.heap import release_free_pages
from mp7gen.model import Cue, Span, Track, TrackKind, TrackSetting
from mp7gen.model.audio_channels import MAIN_MIX
from mp7gen.model.baseline import record_cue_digests
from mp7gen.model.word_times import align_words, build_words
from mp7gen.recognition.base import PassOptions, PassResult, RecognizedSegment, TrackPass
from mp7gen.recognition.other_mixes import remove_repeated_segments
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.registry import PASS_SPECS
from mp7gen.version import TOOL_NAME
from mp7gen.video.audio.mix_feed import AudioListener
from mp7gen.video.decoding.frame_sampling import FrameSample, SamplingRequest
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.streams.audio_reader import AudioReader

# All passes get the same frames, so that the result of one does not depend on which others run.
SAMPLE_MAX_SIDE_PIXELS = 1280
SAMPLE_INTERVAL_SECONDS = 0.25
# Small results between freed frames fragment the heap, by about 5 MB per minute of a 360p film. Pages that are released
# must be zeroed again, so it is done only this often.
_RELEASE_INTERVAL_SECONDS = 30
_ROUNDING_TOLERANCE_MS = 1e-6  # absorbs floating-point error


def download_models(recognition: RecognitionOptions) -> None:
    """Download the models that `recognition.passes` need and that are not cached, with a progress bar."""
    for name, options in recognition.passes.items():
        PASS_SPECS[name].import_pass_class().download_models(options)


def choose_default_job_count() -> int | None:
    """Return how many videos to recognise at once by default, or None for one per core.

    Processes share the weights in main memory, but each would copy them to a GPU.
    """
    if not has_extra("recognise"):
        return None
    from mp7gen.recognition.gpu_providers import list_gpu_providers

    return 1 if list_gpu_providers() else None


@contextmanager
def _send_heartbeats(progress: ProgressCallback | None, media_seconds: float = 0) -> Iterator[None]:
    """Call `progress(media_seconds, None)` every 5 s, so that a model does not trigger ingest's inactivity timeout.

    The first load of a model may take minutes, and so may a window of speech on a busy machine.
    """
    stop_event = Event()

    def report_until_stopped() -> None:
        while progress and not stop_event.wait(5):
            progress(media_seconds, None)

    Thread(target=report_until_stopped, name="model-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()


class RecognitionPasses:
    """The recognition passes for one decoding of one video.

    The models run on the thread that reads the video, so decoding waits for them.
    """

    def __init__(self, recognition: RecognitionOptions, threads: int | None, progress: ProgressCallback | None) -> None:
        self._progress = progress
        self.processed_seconds = 0.0  # the latest media time that any pass has reached
        self._options_by_name, self._thread_count = recognition.passes, threads
        self._next_release_seconds: float = _RELEASE_INTERVAL_SECONDS
        # By pass name: an instance for each audio mix but the main one, with that mix's channels.
        self._other_mix_passes: dict[str, list[tuple[str, TrackPass]]] = defaultdict(list)
        with _send_heartbeats(progress):
            self._pass_by_name = {
                name: PASS_SPECS[name].import_pass_class()(options, threads)
                for name, options in recognition.passes.items()
            }
        self._frame_passes = [track_pass for track_pass in self._pass_by_name.values() if track_pass.needs_frames]
        sampling = SamplingRequest(self._process_frame, SAMPLE_MAX_SIDE_PIXELS, SAMPLE_INTERVAL_SECONDS)
        self.sampling = sampling if self._frame_passes else None

    def _process_frame(self, sample: FrameSample) -> None:
        self.processed_seconds = sample.seconds
        for track_pass in self._frame_passes:
            track_pass.process_frame(sample.seconds, sample.rgb)
        if sample.seconds >= self._next_release_seconds:
            self._next_release_seconds = sample.seconds + _RELEASE_INTERVAL_SECONDS
            release_free_pages()

    def register_packet_listeners(self, demuxer: PacketReader) -> None:
        with _send_heartbeats(self._progress if self._pass_by_name else None):  # A pass may scan the whole file.
            for track_pass in self._pass_by_name.values():
                track_pass.register_packet_listeners(demuxer)

    def register_audio_listeners(self, audio_reader: AudioReader) -> None:
        """Subscribe each pass that needs audio to the samples that `audio_reader` decodes."""
        for name, track_pass in self._pass_by_name.items():
            if sample_rate := track_pass.audio_sample_rate:
                audio_reader.add_listener(sample_rate, partial(self._process_audio, track_pass))
                audio_reader.add_other_mix_listeners(
                    sample_rate, partial(self._start_other_mix_pass, name), partial(self._restart_pass, name)
                )

    def _restart_pass(self, name: str) -> AudioListener:
        """Discard what the audio pass `name` has received, and return the listener of a new instance."""
        track_pass = PASS_SPECS[name].import_pass_class()(self._options_by_name[name], self._thread_count)
        self._pass_by_name[name] = track_pass
        return partial(self._process_audio, track_pass)

    def _start_other_mix_pass(self, name: str, channels: str) -> AudioListener:
        track_pass = PASS_SPECS[name].import_pass_class()(self._get_other_mix_options(name), self._thread_count)
        self._other_mix_passes[name].append((channels, track_pass))
        return partial(self._process_audio, track_pass)

    def _get_other_mix_options(self, name: str) -> PassOptions:
        """Return a pass's options without the given language, which is that of the main mix."""
        return replace(self._options_by_name[name], language=None)

    def _process_audio(self, track_pass: TrackPass, start_seconds: float, samples: Floats) -> None:
        self.processed_seconds = max(self.processed_seconds, start_seconds)
        with _send_heartbeats(self._progress, self.processed_seconds):
            track_pass.process_audio(start_seconds, samples)

    def add_shot_starts(self, start_seconds: list[float], complete_until_seconds: float) -> None:
        """Send newly detected shot starts to every pass. All starts before `complete_until_seconds` are now known."""
        for track_pass in self._pass_by_name.values():
            track_pass.process_shot_starts(start_seconds, complete_until_seconds)

    def build_tracks(self, span: Span) -> tuple[Track, ...]:
        """Finish every pass and return its track. Call this once, after the whole video `span` has been decoded."""
        tracks = []
        for name, track_pass in self._pass_by_name.items():
            result = self._finish_pass(track_pass, span)
            tracks.append(_build_track(PASS_SPECS[name].track_kind, self._options_by_name[name], result, span))
            tracks += self._build_other_mix_tracks(name, list(result.segments), span)
            tracks += track_pass.build_stream_tracks(span)
        return tuple(tracks)

    def _finish_pass(self, track_pass: TrackPass, span: Span) -> PassResult:
        with _send_heartbeats(self._progress, self.processed_seconds):
            return track_pass.build_result(float(span.end_exclusive))

    def _build_other_mix_tracks(
        self, name: str, known_segments: list[RecognizedSegment], span: Span
    ) -> Iterator[Track]:
        """Yield a track for each other mix in which the pass `name` found something that `known_segments` lack."""
        kind, options = PASS_SPECS[name].track_kind, self._get_other_mix_options(name)
        for mix_number, (channels, track_pass) in enumerate(self._other_mix_passes[name], MAIN_MIX + 1):
            result = self._finish_pass(track_pass, span)
            if segments := remove_repeated_segments(result.segments, known_segments):
                known_segments += segments
                provenance = *result.provenance, (TrackSetting.SOURCE, f"audio {channels}")
                result = result._replace(segments=segments, provenance=provenance)
                yield _build_track(kind, options, result, span, f"{kind}-{mix_number}")


def _build_track(
    kind: TrackKind, options: PassOptions, result: PassResult, video_span: Span, track_id: str | None = None
) -> Track:
    """Build the track for `result`. Its language is the one with the most characters."""
    character_count_by_language: Counter[str | None] = Counter()
    for segment in result.segments:
        character_count_by_language[segment.language] += len(segment.text)
    language = max(character_count_by_language, key=character_count_by_language.__getitem__, default=None)
    settings = [(TrackSetting.MODEL, options.model), *result.provenance]
    if options.language:
        settings.append((TrackSetting.GIVEN_LANGUAGE, options.language))
    track = Track(
        id=track_id or kind.value,
        kind=kind,
        cues=tuple(_build_cues(track_id or kind, result.segments, video_span, language)),
        language=language,
        tool=TOOL_NAME,
        settings=tuple(settings),
        vectors=result.embeddings,
    )
    return record_cue_digests(track)


def _build_cues(
    track_id: str, segments: Iterable[RecognizedSegment], video_span: Span, track_language: str | None
) -> Iterator[Cue]:
    """Yield a cue for each segment, clipped to `video_span`. Segments left with no duration or text are omitted."""
    for cue_number, segment in enumerate(segments, 1):
        # Round inwards to milliseconds, so that a keyword does not overlap the neighbouring shots.
        start = max(Fraction(ceil(segment.start * 1000 - _ROUNDING_TOLERANCE_MS), 1000), video_span.start)
        end = min(Fraction(floor(segment.end * 1000 + _ROUNDING_TOLERANCE_MS), 1000), video_span.end_exclusive)
        text = "".join(
            character for character in segment.text if character.isprintable() or character in "\n\u200c\u200d"
        )
        if start < end and text:
            cue_language = None if segment.language == track_language else segment.language
            confidence = round(segment.confidence, 2)
            cue = Cue(f"{track_id}.cue-{cue_number}", Span(start, end), text, confidence, language=cue_language)
            yield align_words(replace(cue, words=build_words(cue.span, segment.words), text_type=segment.text_type))
