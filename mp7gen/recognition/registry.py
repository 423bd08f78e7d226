"""The table of recognition passes. A pass's module, and so its libraries, is imported only if the pass runs."""

from mp7gen.model import TrackKind
from mp7gen.recognition.base import PassSpec, TrackPass
from mp7gen.recognition.ocr import BUNDLED_OCR_MODEL

DEFAULT_IMAGE_MODEL = "google/siglip-base-patch16-224"


def _import_embedding_pass() -> type[TrackPass]:
    from mp7gen.recognition.embeddings.embedding_pass import ImageEmbeddingPass

    return ImageEmbeddingPass


def _import_speech_pass() -> type[TrackPass]:
    from mp7gen.recognition.speech.speech_pass import SpeechPass

    return SpeechPass


def _import_ocr_pass() -> type[TrackPass]:
    from mp7gen.recognition.ocr.ocr_pass import OcrPass

    return OcrPass


# A description lists the tracks in this order.
PASS_SPECS = {
    spec.name: spec
    for spec in (
        PassSpec(
            name="pictures",
            track_kind=TrackKind.PICTURES,
            default_model=DEFAULT_IMAGE_MODEL,
            import_pass_class=_import_embedding_pass,
        ),
        PassSpec(
            name="speech",
            track_kind=TrackKind.SPEECH,
            default_model="openai/whisper-large-v3-turbo",
            import_pass_class=_import_speech_pass,
            accepts_language=True,
        ),
        PassSpec(
            name="writing",
            track_kind=TrackKind.WRITING,
            default_model=BUNDLED_OCR_MODEL,
            import_pass_class=_import_ocr_pass,
            accepts_language=True,
        ),
    )
}
