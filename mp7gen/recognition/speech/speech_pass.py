"""The `speech` pass: transcribe a video's audio with Whisper."""

from mp7gen.common.arrays import Floats
from mp7gen.model import TrackSetting
from mp7gen.recognition.base import PassOptions, PassResult, TrackPass
from mp7gen.recognition.model_files import resolve_model_files
from mp7gen.recognition.speech.mel_spectrogram import SAMPLE_RATE
from mp7gen.recognition.speech.transcriber import Transcriber
from mp7gen.recognition.speech.whisper import REQUIRED_FILE_PATTERNS, load_whisper_model


class SpeechPass(TrackPass):
    """Transcribes one audio mix."""

    audio_sample_rate = SAMPLE_RATE

    def __init__(self, options: PassOptions, thread_count: int | None) -> None:
        self._model = load_whisper_model(options.model, thread_count)
        self._transcriber = Transcriber(self._model, options.language, options.vocabulary)

    @classmethod
    def download_models(cls, options: PassOptions) -> None:
        resolve_model_files(options.model, REQUIRED_FILE_PATTERNS)

    def process_audio(self, start_seconds: float, samples: Floats) -> None:
        self._transcriber.process_audio(start_seconds, samples)

    def build_result(self, end_seconds: float) -> PassResult:
        return PassResult(self._transcriber.build_result(), ((TrackSetting.WEIGHTS, self._model.digest),))
