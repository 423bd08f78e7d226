"""The result types of `ingest`."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from mp7gen.model import Span


class Action(StrEnum):
    """What ingest did with one source file."""

    DESCRIBED = "described"
    COPIED = "copied"  # The description was copied from that of an identical file at another path.
    IMPORTED = "imported"
    UPDATED = "updated"  # A pass or subtitles were added to its description.
    RELINKED = "relinked"
    UNCHANGED = "unchanged"
    WITHDRAWN = "withdrawn"  # `remove` withdrew it, or it was withdrawn now because its OAI-PMH record is deleted.
    SKIPPED = "skipped"  # It is a record that is deleted or is not MPEG-7, in a file with several records.
    CORRUPT = "corrupt"  # It is a corrupt copy of the described file. The description is unchanged.
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of ingesting one source file, or one of several videos or records in an XML file."""

    source: Path
    action: Action
    description: Path | None = None
    # Why it failed, or what happened to a previous description. It includes the file's path.
    message: str | None = None
    lost: tuple[Span, ...] = ()  # The time ranges that could not be decoded in a video that was described.
    problems: tuple[str, ...] = ()  # Why any subtitles could not be read.
    span: Span | None = None  # The time range described. A `lost` range beyond it means that the file is truncated.


@dataclass(slots=True)
class IngestReport:
    """The result of one call of `ingest`."""

    outcomes: list[Outcome] = field(default_factory=list)
    metadata_updated_paths: list[Path] = field(default_factory=list)  # Descriptions that the spreadsheet changed.
    # Files in the source directories that are neither videos nor descriptions.
    skipped_paths: list[Path] = field(default_factory=list)
    # Spreadsheet rows that match no video, dates that may be misread, and an unused vocabulary.
    warnings: list[str] = field(default_factory=list)
    # Unusable spreadsheet rows, and stored files that cannot be read.
    error_messages: list[str] = field(default_factory=list)

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.action in (Action.FAILED, Action.CORRUPT)]

    @property
    def complete(self) -> bool:
        """Whether all of the input could be read."""
        return not (
            self.failed or self.error_messages or any(outcome.lost or outcome.problems for outcome in self.outcomes)
        )
