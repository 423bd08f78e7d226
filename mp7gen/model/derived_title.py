"""A scene's title that mp7gen derives from the tracks, as opposed to one that a person set in the description."""

from dataclasses import dataclass
from enum import StrEnum


class TitleEvidence(StrEnum):
    """The source of a derived title's words."""

    CHAPTER = "chapter"  # the name of a chapter in the media file
    WRITING = "writing"  # a title card or caption
    SPEECH = "speech"
    SUBTITLES = "subtitles"
    SUBJECTS = "subjects"
    STRETCH = "stretch"  # the kind of a stretch that fills the scene, such as credits


@dataclass(frozen=True, slots=True)
class DerivedTitle:
    """A title that `titles.refresh_titles` computed, and may replace."""

    text: str
    evidence: TitleEvidence

    @property
    def is_generated(self) -> bool:
        """Whether mp7gen chose the words. A chapter's name is the work of whoever made the media file."""
        return self.evidence is not TitleEvidence.CHAPTER
