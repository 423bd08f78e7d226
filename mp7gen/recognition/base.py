"""The interface of a recognition pass, which consumes one decoding of a video and produces one track.

To add a pass, subclass `TrackPass` and add a `PassSpec` to `registry.PASS_SPECS`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from mp7gen.model import Span, TextType, Track, TrackKind

if TYPE_CHECKING:  # Parsing the options must not import NumPy or OpenCV.
    from mp7gen.common.arrays import Floats
    from mp7gen.common.frames import Bytes
    from mp7gen.video.packet_reader import PacketReader


@dataclass(frozen=True, kw_only=True)
class PassOptions:
    """The options of one pass."""

    model: str  # a Hugging Face name or an absolute directory
    is_model_explicit: bool = False  # if False, `model` is the default, and a stored track from any model is kept
    language: str | None = None  # a code such as "de", or None to detect the language
    vocabulary: tuple[str, ...] = ()  # names and terms whose spelling the speech pass prefers
    context_languages: tuple[str, ...] = ()  # the tags in the video's catalogue record and stored transcript
    detected_languages: tuple[str, ...] | None = None  # set only for the second run of a pass that identified them


class RecognizedWord(NamedTuple):
    """One word of a transcript line, with its punctuation. Times are in seconds from the start of the media."""

    start: float
    end: float
    text: str


class RecognizedSegment(NamedTuple):
    """A keyword, transcript line or caption, before it is converted to a cue. Times are in seconds."""

    start: float
    end: float
    text: str
    confidence: float
    language: str | None = None
    words: tuple[RecognizedWord, ...] = ()
    text_type: TextType | None = None


class PassResult(NamedTuple):
    """The content of a pass's track."""

    segments: Sequence[RecognizedSegment]
    provenance: tuple[tuple[str, str], ...] = ()  # settings to store after the model's name, such as its digest
    embeddings: bytes | None = None


class TrackPass(ABC):
    """One pass over one video. The `process_` methods are called in time order, and do nothing by default."""

    needs_frames: ClassVar[bool] = False  # whether to call `process_frame`
    audio_sample_rate: ClassVar[int | None] = None  # in Hz; if None, `process_audio` is not called

    @abstractmethod
    def __init__(self, options: PassOptions, thread_count: int | None) -> None:
        """Load the models, so that a failure comes before decoding. If `thread_count` is None, use every core."""

    @classmethod  # noqa: B027
    def download_models(cls, options: PassOptions) -> None:
        """Download the models that are not cached. It is called once, before any worker process starts."""

    def register_packet_listeners(self, demuxer: PacketReader) -> None:  # noqa: B027
        """Subscribe to the packets of other streams, such as subtitles. It is called before any packet is read."""

    def process_frame(self, seconds: float, rgb: Bytes) -> None:  # noqa: B027
        """Process a sampled frame of shape (height, width, 3). Other passes get the same array: do not modify it."""

    def process_audio(self, start_seconds: float, samples: Floats) -> None:  # noqa: B027
        """Process a block of mono samples at `audio_sample_rate`."""

    def process_shot_starts(self, start_seconds: list[float], complete_until_seconds: float) -> None:  # noqa: B027
        """Process the start times of newly detected shots. All starts before `complete_until_seconds` are now known."""

    @abstractmethod
    def build_result(self, end_seconds: float) -> PassResult:
        """Finish the pass. It is called once, after a video that ends at `end_seconds` has been decoded."""

    def build_stream_tracks(self, span: Span) -> list[Track]:
        """Return a track for each stream that `register_packet_listeners` subscribed to. `span` is the video's."""
        return []


@dataclass(frozen=True, kw_only=True)
class PassSpec:
    """What is known about a pass without importing its libraries."""

    name: str  # the value of `--recognise` that selects it
    track_kind: TrackKind  # also the id of its track, so two passes cannot share one
    default_model: str  # stored in the track; a pass with no model gives the name of its algorithm
    import_pass_class: Callable[[], type[TrackPass]]
    accepts_language: bool = False  # whether `--language` applies to it
