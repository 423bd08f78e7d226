"""The result types of `match`, `duplicates` and `compare`. Times are seconds from where a player starts the file."""

from compression import zstd
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mp7gen.alignment.matched_by import MatchedBy as MatchedBy
from mp7gen.model import Description, Media, Span


class Verdict(StrEnum):
    """The outcome of one `match` query."""

    MATCH = "match"
    NO_MATCH = "no match"
    TOO_LITTLE_DETAIL = "too little detail"


class Method(StrEnum):
    """The algorithm that `match` uses."""

    FINGERPRINT = "fingerprint"
    CAUCHY = "cauchy"


class Measure(StrEnum):
    """The distance between two keyframes' histograms in Kim's method."""

    CAUCHY = "cauchy"
    EUCLIDEAN = "euclidean"
    DIVERGENCE = "divergence"


class Candidates(StrEnum):
    """The stored segments that Kim's method compares a query with."""

    WINDOWS = "windows"  # the whole query, against each window of the same duration
    SHOTS = "shots"  # each shot of the query, against each stored shot


class Recording(NamedTuple):
    """What an output needs to give the timecodes and the reel of a video or sound file. It is not serialized."""

    media: Media
    span: Span


_UNKNOWN_RECORDING = Recording(Media(), Span(Fraction(0), Fraction(0)))


@dataclass(frozen=True, slots=True)
class Match:
    """A time range of a query, and the corresponding range of a stored video.

    `video` is the video's path, or its URI if it is not a local file; `description` is its XML file. `score` runs from
    0 to 1. `speed` is source seconds per query second. Timecodes are None where a file has none. `identifier`,
    `title` and `rights` are the stored video's catalogue fields.
    """

    video: str
    description: Path
    score: float
    query_start: float
    query_end: float
    start: float
    end: float
    mirrored: bool = False
    speed: float = 1.0
    start_timecode: str | None = None
    end_timecode: str | None = None
    query_start_timecode: str | None = None
    query_end_timecode: str | None = None
    distance: float | None = None  # the modified Hausdorff distance; set only by Kim's method
    reversed: bool = False  # the query starts at `end`, and runs back to `start`
    turned: int = 0  # degrees clockwise: 0, 90, 180 or 270
    widely_shared: bool = False  # several otherwise different stored videos contain this footage
    matched_by: MatchedBy = MatchedBy.VIDEO
    identifier: str | None = None
    title: str | None = None
    rights: str | None = None
    restricted: bool = False
    recording: Recording = field(default=_UNKNOWN_RECORDING, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Answer:
    """The result of one `match` query, with the best match first.

    `lost` lists the query's unreadable time ranges. `unsearched` has an error message for each stored file that could
    not be read.
    """

    query: str
    verdict: Verdict
    matches: tuple[Match, ...] = ()
    lost: tuple[tuple[float, float], ...] = ()
    unsearched: tuple[str, ...] = ()


class UnreadableQuery(NamedTuple):
    """A query file that could not be read, with the error message."""

    query: str
    message: str


class Relation(StrEnum):
    """How much footage two stored videos have in common."""

    COPY = "copy"  # each contains nearly all of the other
    EXCERPT = "excerpt"  # nearly all of `video` is in `other_video`
    SHARED = "shared"


class Sound(StrEnum):
    """How the sound of two recordings relates, in the passages that they share. Later members take precedence."""

    NONE = "none"  # neither has sound there
    SAME = "same"
    SAME_MAIN_MIX = "same main mix"  # and equally many other mixes, of which at least one has no language tag
    OTHER_STREAMS = "other streams"  # the main mix is the same, and the other mixes differ in number or language
    NOT_COMPARED = "not compared"  # a description has no audio fingerprint, or its audio could not be decoded
    DIFFERENT = "different"
    MUTE = "mute"  # only one of the two has sound

    @property
    def is_equal(self) -> bool:
        """Whether neither recording has sound there that the other lacks."""
        return self in (Sound.NONE, Sound.SAME)

    @property
    def is_main_mix_equal(self) -> bool:
        return self in (Sound.SAME, Sound.SAME_MAIN_MIX, Sound.OTHER_STREAMS)


@dataclass(frozen=True, slots=True)
class Duplicate:
    """Two stored recordings with footage or sound in common.

    In `parts`, `video` is the query and `other_video` is the source. `mixes` and `other_mixes` have the language tag
    of each mix of `video` and of `other_video`, and are empty for a mute one.
    """

    relation: Relation
    video: str
    description: Path
    other_video: str
    other_description: Path
    seconds: float
    parts: tuple[Match, ...]
    matched_by: MatchedBy = MatchedBy.VIDEO
    sound: Sound = Sound.NOT_COMPARED
    different_sound_seconds: float = 0.0
    mixes: tuple[str, ...] = ()
    other_mixes: tuple[str, ...] = ()
    identifier: str | None = None
    title: str | None = None
    rights: str | None = None
    other_identifier: str | None = None
    other_title: str | None = None
    other_rights: str | None = None
    recording: Recording = field(default=_UNKNOWN_RECORDING, repr=False, compare=False)  # of `video`

    @property
    def is_true_copy(self) -> bool:
        """Whether the relation is `copy`, and neither has sound that the other lacks."""
        return self.relation is Relation.COPY and self.sound.is_equal


class ChangeKind(StrEnum):
    """How a passage differs between version A and version B."""

    SAME = "same"
    REMOVED = "removed"  # only A has it
    ADDED = "added"  # only B has it
    MOVED = "moved"  # both have it, in another order


class SoundChangeKind(StrEnum):
    """How the sound differs within a passage that both versions have."""

    DIFFERENT = "different"
    ONLY_IN_A = "only in a"  # B is silent
    ONLY_IN_B = "only in b"


@dataclass(frozen=True, slots=True)
class SoundChange:
    """A time range within a common passage, in which the sound differs. The times are as in `Change`."""

    change: SoundChangeKind
    a_start: float
    a_end: float
    b_start: float
    b_end: float
    a_start_timecode: str | None = None
    a_end_timecode: str | None = None
    b_start_timecode: str | None = None
    b_end_timecode: str | None = None

    @property
    def seconds(self) -> float:
        """The duration in B."""
        return self.b_end - self.b_start


@dataclass(frozen=True, slots=True)
class Change:
    """A passage, and how it differs between version A and version B.

    In the version that lacks the passage, its start and end are both the time at which it would be. Timecodes are None
    where a file has none. The fields from `speed` on apply to a passage that both versions have. The first four say how
    B transforms it, as in `Match`. `sound_offset` is the delay in seconds of B's sound against its pictures, relative
    to A, or None if there are no pictures or no common sound.
    """

    change: ChangeKind
    a_start: float
    a_end: float
    b_start: float
    b_end: float
    a_start_timecode: str | None = None
    a_end_timecode: str | None = None
    b_start_timecode: str | None = None
    b_end_timecode: str | None = None
    speed: float = 1.0
    mirrored: bool = False
    turned: int = 0
    reversed: bool = False
    matched_by: MatchedBy | None = None
    sound: Sound | None = None
    sound_offset: float | None = None
    sound_changes: tuple[SoundChange, ...] = ()

    @property
    def seconds(self) -> float:
        """The duration in B, or in A if the passage was removed."""
        return self.b_end - self.b_start or self.a_end - self.a_start


@dataclass(frozen=True)
class Version:
    """One input of `compare`. `video` or `xml` is the file that it was read from, if any.

    `outline` is `description`, except that its shots may lack their descriptors, keyframes and micro-segments. It does
    if `compressed_xml` is set, which is then the document in Zstandard format.
    """

    name: str
    outline: Description = field(repr=False)
    video: Path | None = None
    xml: Path | None = None
    compressed_xml: bytes | None = field(default=None, repr=False)

    @cached_property
    def description(self) -> Description:
        """The whole description. It is parsed on first use, since most uses of a comparison need only `outline`."""
        from mp7gen.mpeg7.read.description_reader import read_main_video

        return read_main_video(zstd.decompress(self.compressed_xml), self.name) if self.compressed_xml else self.outline

    @property
    def mixes(self) -> tuple[str, ...]:
        """The language tag of each mix, as in `Duplicate`."""
        from mp7gen.alignment.audio.audio_search import parse_audio_fingerprint
        from mp7gen.alignment.audio.mix_languages import list_mix_languages

        return list_mix_languages(self.outline.media, parse_audio_fingerprint(self.outline, self.name))


@dataclass(frozen=True, slots=True)
class Comparison:
    """The result of `compare`. `changes` are in B's order, and cover both versions completely."""

    a: Version
    b: Version
    changes: tuple[Change, ...]

    @property
    def in_common(self) -> float:
        """The total duration, in seconds, of the passages of B that A also has."""
        return sum(change.seconds for change in self.changes if change.change in (ChangeKind.SAME, ChangeKind.MOVED))

    @property
    def sound(self) -> Sound | None:
        """The verdict on the sound of all common passages, or None if there are none."""
        return max((change.sound for change in self.changes if change.sound), key=list(Sound).index, default=None)
