"""Tracks: timed texts that are independent of shots, such as subtitles, with a record of where they came from."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from mp7gen.model.time_span import Span


class TrackKind(StrEnum):
    """The type of content in a `Track`. `track_kinds.TRACK_KIND_SPECS` has the properties of each.

    The catalog stores a member's position, so a new member goes last.
    """

    SUBTITLES = "subtitles"
    SPEECH = "speech"
    WRITING = "writing"  # on-screen text, read by OCR
    RECORDINGS = "recordings"  # each cue is one recording on a tape; its text is the ISO 8601 date and time
    NOTES = "notes"  # any other timed text
    PICTURES = "pictures"  # image embeddings, with keywords as cues
    AUDIO = "audio"  # each cue's text is an `AudioClass`; the settings hold the other default audio passes' results
    SUBJECTS = "subjects"  # each cue is a keyword for what a shot shows, derived from the image embeddings
    CHAPTERS = "chapters"  # the chapter list of the media file; each cue's text is a chapter's name


class AudioClass(StrEnum):
    """The type of sound in a cue of the audio track. Speech and music may overlap. Effects have no class."""

    SPEECH = "speech"
    MUSIC = "music"
    SILENCE = "silence"
    TONE = "tone"


class TextType(StrEnum):
    """How on-screen text got into the picture. The values are those of MPEG-7's `VideoText/@textType`."""

    SUPERIMPOSED = "superimposed"  # a title, caption, ticker or credit
    SCENE = "scene"  # a sign, or any other text that the camera filmed


class TrackSetting:
    """The stored names of the `Track.settings` that mp7gen reads back. `Track` has accessors for them."""

    MODEL = "model"
    WEIGHTS = "weights"
    SOURCE = "source"
    SOURCE_DIGEST = "source-digest"
    PROBLEM = "problem"
    OUTDATED = "outdated"
    RETIMED = "retimed"
    GIVEN_LANGUAGE = "given-language"
    FORCED = "forced"
    MANUAL = "manual"
    EXPORT = "export"


class Word(NamedTuple):
    """One word of a cue, with its punctuation. Its times are relative to the start of the cue."""

    text: str
    start_ms: int
    end_ms: int


@dataclass(frozen=True, slots=True)
class Cue:
    """One timed text of a track: a subtitle, a spoken sentence or a caption."""

    id: str
    span: Span
    text: str
    confidence: float | None = None
    annotations: tuple[str, ...] = ()
    language: str | None = None  # set only if it differs from the track's language
    speaker: str | None = None
    words: tuple[Word, ...] = ()  # all the words of `text`, or none; `word_times.py` keeps them consistent
    text_type: TextType | None = None  # only for on-screen text; None if unknown
    term_uri: str | None = None  # only for a subject from a thesaurus that identifies its terms


@dataclass(frozen=True, slots=True)
class Track:
    """A sequence of cues of one kind, independent of shots. A pass that detects nothing leaves a track with no cues."""

    id: str
    kind: TrackKind
    cues: tuple[Cue, ...] = ()
    language: str | None = None
    tool: str | None = None  # the tool that created the track
    settings: tuple[tuple[str, str], ...] = ()  # the (name, value) pairs that its pass recorded
    digests: tuple[str, ...] = ()  # of the cues that the pass wrote; used to detect manual edits
    vectors: bytes | None = field(default=None, repr=False)  # the packed image embeddings of a pictures track

    def get_setting(self, name: str) -> str | None:
        return dict(self.settings).get(name)

    @property
    def model(self) -> str | None:
        """The name or directory of the model that generated the cues. Only a recognition pass sets it."""
        return self.get_setting(TrackSetting.MODEL)

    @property
    def weights(self) -> str | None:
        """The digest of the model's weights. Embeddings are comparable only if their digests are equal."""
        return self.get_setting(TrackSetting.WEIGHTS)

    @property
    def source(self) -> str | None:
        """Where the cues were read from: a stream, as "stream 2", or a sidecar, as the suffix of its name."""
        return self.get_setting(TrackSetting.SOURCE)

    @property
    def source_digest(self) -> str | None:
        """The digest of the sidecar that the cues were read from, or None if they did not come from a sidecar."""
        return self.get_setting(TrackSetting.SOURCE_DIGEST)

    @property
    def problem(self) -> str | None:
        """The error message of a pass that could not read all of its source."""
        return self.get_setting(TrackSetting.PROBLEM)

    @property
    def given_language(self) -> str | None:
        """The language that the user specified for the pass, or None if the pass detected it."""
        return self.get_setting(TrackSetting.GIVEN_LANGUAGE)

    @property
    def is_outdated(self) -> bool:
        """Whether the video has gained footage since the pass ran, so that the pass must run again."""
        return self.get_setting(TrackSetting.OUTDATED) is not None

    @property
    def is_retimed(self) -> bool:
        """Whether the cues were moved to a new version of the video, so that their sidecar has outdated times."""
        return self.get_setting(TrackSetting.RETIMED) is not None

    @property
    def transcript_cues(self) -> tuple[Cue, ...]:
        """The cues that belong in a transcript or an export: all except the signs in the scene."""
        return tuple(cue for cue in self.cues if cue.text_type is not TextType.SCENE)

    @property
    def is_manual(self) -> bool:
        """Whether a person created the track, and no pass has added to it."""
        return self.get_setting(TrackSetting.MANUAL) is not None

    @property
    def is_export(self) -> bool:
        """Whether the sidecar only repeats another track, so that its cues are not stored."""
        return self.get_setting(TrackSetting.EXPORT) is not None

    @property
    def is_forced(self) -> bool:
        """Whether the subtitles cover only foreign dialogue and signs."""
        return self.get_setting(TrackSetting.FORCED) is not None or ".forced." in (self.source or "").lower()

    def mark_retimed(self) -> Track:
        """Return a copy for which `is_retimed` is true."""
        return replace(self, settings=tuple((dict(self.settings) | {TrackSetting.RETIMED: "true"}).items()))

    def mark_outdated(self) -> Track:
        """Return a copy for which `is_outdated` is true."""
        return replace(self, settings=tuple((dict(self.settings) | {TrackSetting.OUTDATED: "true"}).items()))
