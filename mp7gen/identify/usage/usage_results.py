"""The result types of `usage`. Times are seconds from where a player starts the file."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from mp7gen.identify.results import Match, Recording


class Channel(StrEnum):
    """What a programme takes from a source. The two are licensed, and therefore counted, separately."""

    PICTURE = "picture"
    SOUND = "sound"


@dataclass(frozen=True, slots=True)
class Use:
    """One continuous use of a source. The query of `match` is the programme.

    `alternatives` are the other stored recordings that have the same footage in all or part of that range.
    """

    channel: Channel
    match: Match
    alternatives: tuple[Match, ...] = ()

    @property
    def seconds(self) -> float:
        """The duration in the programme."""
        return round(self.match.query_end - self.match.query_start, 3)


@dataclass(frozen=True, slots=True)
class UsedSource:
    """A stored recording, with its uses in the programme's order."""

    video: str
    description: Path
    identifier: str | None
    title: str | None
    rights: str | None
    restricted: bool
    picture_seconds: float
    sound_seconds: float
    seconds: float  # in which the programme uses its picture, its sound or both
    uses: tuple[Use, ...]


@dataclass(frozen=True, slots=True)
class ChannelSummary:
    """The account of a programme's picture or sound.

    `source_seconds - simultaneous_seconds + unidentified_seconds` is the programme's duration.
    """

    channel: Channel
    source_seconds: float  # the sum over all sources
    simultaneous_seconds: float  # what that sum counts again where different sources are used at once
    unidentified_seconds: float
    unidentified: tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True)
class Usage:
    """The result of `usage`, with the most used source first.

    `channels` has an item for each of picture and sound that the programme has. `excluded` names the stored recordings
    that are the programme itself or were excluded. `lost` and `unsearched` are as in `Answer`.
    """

    programme: str
    seconds: float
    sources: tuple[UsedSource, ...]
    channels: tuple[ChannelSummary, ...]
    excluded: tuple[str, ...]
    lost: tuple[tuple[float, float], ...]
    unsearched: tuple[str, ...]
    recording: Recording = field(repr=False, compare=False)
