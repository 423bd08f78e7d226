"""An archive's catalogue, as it is read from a spreadsheet or from XML records."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from mp7gen.fields import SINGLE_VALUED_FIELDS
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Metadata

# An attribute of `Metadata` with its value, or with one item if it is a list.
type FieldValue = tuple[str, Any]


class Cell(NamedTuple):
    """One cell of a table that `export --level video` may have written, and the values that were parsed from it."""

    heading: str
    text: str
    values: tuple[FieldValue, ...]


@dataclass(frozen=True, slots=True)
class RecordFile:
    """One media file that a record describes."""

    names: tuple[str, ...] = ()  # Paths, URLs and file names, with the most specific first.
    checksums: tuple[str, ...] = ()  # Hexadecimal, in lower case.
    start_timecode: str | None = None
    has_unlabelled_checksums: bool = False  # They may be other hexadecimal identifiers, such as UUIDs.


@dataclass(frozen=True, slots=True)
class TimedPart:
    """A part of a record. A time is a number of seconds from the start, or else the text that the record has."""

    texts: tuple[str, ...]
    start: str | Fraction
    end: str | Fraction | None = None
    duration: str | Fraction | None = None
    is_exported: bool = False  # mp7gen wrote it, so its times are those of the description.


@dataclass(frozen=True, slots=True)
class RecordDetails:
    """What an XML record has besides its metadata."""

    path: Path
    files: tuple[RecordFile, ...] = ()
    identifiers: tuple[str, ...] = ()
    fallback_names: tuple[str, ...] = ()  # The names of the record itself, which are tried last.
    parts: tuple[TimedPart, ...] = ()


@dataclass(frozen=True, slots=True)
class SheetRow:
    """One row of a spreadsheet, or one XML record: the video's path or name in `file`, and its metadata."""

    line_number: int
    file: str
    metadata: Metadata
    cells: tuple[Cell, ...] = ()  # Only for a table that has a `duration` column.
    is_exported: bool = False  # The table has all the columns of the video table.
    record: RecordDetails | None = None

    def list_names(self) -> list[str]:
        """Return every text by which this row may name a video."""
        if self.record is None:
            return [self.file]
        file_names = (name for file in self.record.files for name in (*file.names, *file.checksums))
        return [*file_names, *self.record.identifiers, *self.record.fallback_names]


@dataclass(slots=True)
class Sheet:
    """A parsed spreadsheet, or the records in an XML file or a directory."""

    path: Path
    rows: list[SheetRow] = field(default_factory=list)
    error_messages: list[str] = field(default_factory=list)  # About rows and cells that were omitted.
    warnings: list[str] = field(default_factory=list)  # About values that were kept, but may be misread.

    def format_location(self, line_number: int) -> str:
        return f"{format_path(self.path)}:{line_number}"

    def format_row_location(self, row: SheetRow) -> str:
        return f"{format_path(row.record.path if row.record else self.path)}:{row.line_number}"


def build_metadata(values: Iterable[FieldValue]) -> Metadata:
    """Return the metadata that has `values`, without duplicates. The first value of a single-valued field is used."""
    values_by_name: dict[str, dict[Any, None]] = defaultdict(dict)
    for name, value in values:
        values_by_name[name][value] = None
    arguments: dict[str, Any] = {
        name: next(iter(items)) if name in SINGLE_VALUED_FIELDS else tuple(items)
        for name, items in values_by_name.items()
    }
    return Metadata(**arguments)
