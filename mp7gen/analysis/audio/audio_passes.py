"""Run the default audio passes during one decoding of a file's audio."""

from collections.abc import Iterator

from mp7gen.analysis.audio.block_feed import SAMPLE_RATE, BlockFeed
from mp7gen.analysis.audio.class_ranges import find_class_ranges
from mp7gen.analysis.audio.classifier import AudioClassifier
from mp7gen.analysis.audio.high_tone import HighToneDetector
from mp7gen.analysis.audio.loudness_meter import LoudnessMeter
from mp7gen.analysis.audio.results import PASS_VERSIONS, AudioResults
from mp7gen.analysis.audio_levels import RESAMPLER_TAPS, AudioLevels
from mp7gen.common.arrays import Floats
from mp7gen.fingerprint.audio.peak_picking import AudioFingerprinter
from mp7gen.model import Cue, Span, Track, TrackKind
from mp7gen.model.audio_summary import AUDIO_STREAMS_SETTING, SOUND_NOTICE_SETTING
from mp7gen.model.baseline import record_cue_digests
from mp7gen.version import TOOL_NAME
from mp7gen.video.streams.audio_reader import AudioReader


class AudioPasses:
    """The default audio passes, which share one resampled feed from `audio_reader`.

    Create it before the first packet is read. `levels` is complete, and `build_results` may be called, after
    `audio_reader.flush()`.
    """

    def __init__(self, audio_reader: AudioReader) -> None:
        self.levels = AudioLevels()
        self._audio_reader = audio_reader
        self._classifier = AudioClassifier()
        self._fingerprinter = AudioFingerprinter()
        self._feed = BlockFeed(self._classifier.add_block, self._fingerprinter.add_block)
        audio_reader.add_listener(SAMPLE_RATE, self._add_samples, filter_taps=RESAMPLER_TAPS, can_defer=True)
        self._loudness_meter = LoudnessMeter()
        audio_reader.add_channel_listener(self._loudness_meter.add_samples, can_defer=True)
        self._high_tone_detector = HighToneDetector()
        audio_reader.add_channel_listener(self._high_tone_detector.add_samples, can_defer=True)

    @property
    def end_seconds(self) -> float:
        """The end of the audio received so far."""
        return self._feed.end_sample / SAMPLE_RATE

    def _add_samples(self, start_seconds: float, samples: Floats) -> None:
        self.levels.add_samples(start_seconds, samples)
        self._feed.add_samples(start_seconds, samples)

    def build_results(self, span: Span, *, has_audio: bool) -> AudioResults:
        """Finish every pass, and return the results within `span`.

        If `has_audio` is set, there is a track even if nothing could be decoded, so that the file is not read again.
        """
        reader = self._audio_reader
        channel_settings = (
            (AUDIO_STREAMS_SETTING, reader.selection),
            (SOUND_NOTICE_SETTING, reader.sound_notice),
        )
        if not (has_audio or reader.has_audio):
            return AudioResults(settings=channel_settings)
        self._feed.flush()
        settings = tuple((name, str(version)) for name, version in PASS_VERSIONS.items())
        if loudness := self._loudness_meter.compute_loudness():
            settings += tuple(loudness.to_settings())
        cues = tuple(self._iter_class_cues(span))
        track = Track(TrackKind.AUDIO.value, TrackKind.AUDIO, cues, tool=TOOL_NAME, settings=settings)
        return AudioResults(
            (record_cue_digests(track),),
            self._fingerprinter.build_fingerprint().to_bytes(),
            sound=reader.describe_streams(),
            settings=channel_settings,
        )

    def _iter_class_cues(self, span: Span) -> Iterator[Cue]:
        steps_by_first_index = self._classifier.collect_steps()
        self._high_tone_detector.update_steps(steps_by_first_index)
        all_ranges = find_class_ranges(
            steps_by_first_index, *self._loudness_meter.compute_step_powers(), float(span.end_exclusive)
        )
        ranges = [(found, name) for found, name in all_ranges if found.compute_overlap(span) > 0]
        for number, (found, audio_class) in enumerate(ranges, 1):
            clipped_span = Span(max(found.start, span.start), min(found.end_exclusive, span.end_exclusive))
            yield Cue(f"{TrackKind.AUDIO}.cue-{number}", clipped_span, audio_class.value)
