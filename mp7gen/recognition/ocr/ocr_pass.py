"""The `writing` pass: read a video's on-screen text and its bitmap subtitles."""

from collections.abc import Iterator
from dataclasses import replace

from mp7gen.common.frames import Bytes
from mp7gen.common.languages import parse_language_tag
from mp7gen.errors import OptionError
from mp7gen.model import Span, Track, TrackKind, TrackSetting
from mp7gen.model.baseline import record_cue_digests
from mp7gen.model.unread_text import (
    DETECTED_LANGUAGES_SETTING,
    LANGUAGES_SETTING,
    TESSERACT_DATA_SETTING,
    UNREAD_TEXT_SETTING,
)
from mp7gen.recognition.base import PassOptions, PassResult, TrackPass
from mp7gen.recognition.ocr import language_choice
from mp7gen.recognition.ocr.line_tracking import TextLineTracker
from mp7gen.recognition.ocr.ocr_model import load_ocr_model, resolve_ocr_files
from mp7gen.recognition.ocr.script_reader import ScriptReader
from mp7gen.recognition.ocr.scripts import select_script_languages
from mp7gen.recognition.ocr.subtitle_ocr import SubtitleStreamOcr
from mp7gen.recognition.ocr.tesseract_engine import compute_data_digest
from mp7gen.version import TOOL_NAME
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.streams.bitmap_subtitles import BitmapSubtitleDecoder, create_bitmap_subtitle_decoders


class OcrPass(TrackPass):
    """Tracks text lines across the sampled frames, and then groups them into captions."""

    needs_frames = True

    def __init__(self, options: PassOptions, thread_count: int | None) -> None:
        self.download_models(options)
        self._options, self._model = options, load_ocr_model(options.model, thread_count)
        self._reader = self._create_reader()
        self._line_tracker = TextLineTracker(self._reader)
        self._ocr_by_decoder: dict[BitmapSubtitleDecoder, SubtitleStreamOcr] = {}

    @classmethod
    def download_models(cls, options: PassOptions) -> None:
        if options.language and not parse_language_tag(options.language):
            raise OptionError(f"language must be an ISO 639 code, such as de, got {options.language!r}")
        resolve_ocr_files(options.model)

    def _create_reader(self, stream_language: str | None = None) -> ScriptReader:
        """Return a reader for the pictures, or for a subtitle stream, whose own language outranks the video's."""
        options = replace(self._options, language=stream_language or self._options.language)
        is_latin_stream = bool(stream_language) and not select_script_languages([stream_language])
        is_mostly_latin = is_latin_stream or language_choice.is_mostly_latin(options)
        return ScriptReader(self._model, language_choice.choose_languages(options), is_mostly_latin=is_mostly_latin)

    def register_packet_listeners(self, demuxer: PacketReader) -> None:
        for decoder in create_bitmap_subtitle_decoders(demuxer):
            ocr = self._ocr_by_decoder[decoder] = SubtitleStreamOcr(self._create_reader(decoder.language))
            decoder.listener = ocr.process_display

    def process_frame(self, seconds: float, rgb: Bytes) -> None:
        for decoder in self._ocr_by_decoder:
            decoder.decode_pending_packets(seconds)
        self._reader.current_seconds = seconds
        self._reader.unread_text.process_frame(seconds, rgb)
        self._line_tracker.process_frame(seconds, rgb)

    def build_result(self, end_seconds: float) -> PassResult:
        captions = self._line_tracker.build_segments(end_seconds)
        captions = [caption for caption in captions if not self._reader.is_probable_lookalike(caption.text)]
        settings = list(self._iter_settings(self._reader, "on-screen text"))
        if self._reader.languages:
            settings.append((LANGUAGES_SETTING, " ".join(self._reader.languages)))
        return PassResult(captions, tuple(settings))

    def build_stream_tracks(self, span: Span) -> list[Track]:
        tracks = []
        for decoder, ocr in self._ocr_by_decoder.items():
            decoder.decode_pending_packets()
            source, language = decoder.name, decoder.language
            track_id = f"{TrackKind.SUBTITLES}-{source.replace(' ', '-')}"
            settings = [(TrackSetting.SOURCE, source), (TrackSetting.MODEL, self._options.model)]
            settings += self._iter_settings(ocr.reader, f"text in subtitle {source}")
            if decoder.corrupt_count:
                settings.append((TrackSetting.PROBLEM, f"{decoder.corrupt_count} subtitles of {source} are damaged"))
            cues = ocr.build_cues(track_id, span)
            tracks.append(
                record_cue_digests(Track(track_id, TrackKind.SUBTITLES, cues, language, TOOL_NAME, tuple(settings)))
            )
        return tracks

    def _iter_settings(self, reader: ScriptReader, subject: str) -> Iterator[tuple[str, str]]:
        """Yield the settings that say what read the text of `reader`, and what it left unread."""
        yield "network", self._model.recognizer_name
        yield TrackSetting.WEIGHTS, self._model.digest
        if reader.tesseract_languages:
            yield "tesseract-languages", " ".join(reader.tesseract_languages)
        if notice := reader.format_unread_notice(subject):
            yield UNREAD_TEXT_SETTING, notice
            yield TESSERACT_DATA_SETTING, compute_data_digest(reader.installed_data)
        if self._options.detected_languages is None and (detected_languages := reader.identify_languages()):
            markers = [language_choice.LATIN_MARKER] if reader.is_mostly_latin else []
            yield DETECTED_LANGUAGES_SETTING, " ".join([*detected_languages, *markers])
