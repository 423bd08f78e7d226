"""Find the records in an XML file or a directory, inside any collection element, OAI-PMH response or METS document."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from mp7gen.errors import Mp7genError, OptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.read_scope import require_read_scope
from mp7gen.ingestion.catalogue_rows import RecordDetails, RecordFile, Sheet, SheetRow, build_metadata
from mp7gen.ingestion.records.dublin_core_reader import is_dublin_core_record, read_dublin_core
from mp7gen.ingestion.records.ebucore_reader import read_ebucore
from mp7gen.ingestion.records.pbcore_reader import read_pbcore
from mp7gen.ingestion.records.record_reader import RecordReader, parse_checksum
from mp7gen.mpeg7.document import Element, find_elements, get_line_number, get_local_name, parse_xml
from mp7gen.mpeg7.read.content_elements import find_outermost_elements
from mp7gen.mpeg7.read.oai_records import OaiRecord, find_oai_records, is_oai_response
from mp7gen.store.store_paths import iter_description_files

# In order of precedence, for a video that has records in several standards. Dublin Core, which has no roles, is last.
_READER_BY_TAG = {
    "pbcoreDescriptionDocument": read_pbcore,
    "pbcoreInstantiationDocument": read_pbcore,
    "coreMetadata": read_ebucore,
}
_STANDARDS = "PBCore, EBUCore or Dublin Core"
_EXPORT_SUFFIXES = ".xml", ".pbcore", ".ebucore", ".dc"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"


def is_xml(data: bytes) -> bool:
    return data.removeprefix(codecs.BOM_UTF8).lstrip(b"\xff\xfe\0 \t\r\n").startswith(b"<")


@dataclass(frozen=True, slots=True)
class _Entry:
    """The rows of one OAI-PMH record or one file, each with the precedence of its standard."""

    datestamp: str
    rows: list[tuple[int, SheetRow]]


def read_record_files(path: Path, data: bytes | None = None) -> Sheet:
    """Read the records in the directory `path`, or in `data`, the content of the file `path`."""
    collector = _RecordCollector(Sheet(path))
    if data is not None:
        if not collector.read_file(path, data):
            raise OptionError(f"{format_path(path)}: it has no {_STANDARDS} record")
        return collector.build_sheet()
    paths, record_file_count = sorted(path / name for name, _ in iter_description_files(path)), 0
    for file_path in paths:
        try:
            require_read_scope(file_path)
            if collector.read_file(file_path, file_path):
                record_file_count += 1
            else:
                collector.sheet.warnings.append(f"{format_path(file_path)}: skipped: it has no {_STANDARDS} record")
        except Mp7genError as error:
            collector.sheet.error_messages.append(str(error))
    if not (record_file_count or collector.sheet.error_messages):
        raise OptionError(f"{format_path(path)}: none of its {len(paths)} XML files has a {_STANDARDS} record")
    return collector.build_sheet()


class _RecordCollector:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self._entry_by_key: dict[str | Path, _Entry] = {}
        self._unread_counts: Counter[str] = Counter()

    def build_sheet(self) -> Sheet:
        ranked_rows = [ranked_row for entry in self._entry_by_key.values() for ranked_row in entry.rows]
        self.sheet.rows = [row for _, row in sorted(ranked_rows, key=lambda ranked_row: ranked_row[0])]
        if self._unread_counts:
            names = ", ".join(f"{name} ({count})" for name, count in self._unread_counts.items())
            self.sheet.warnings.append(f"{format_path(self.sheet.path)}: these elements are not read: {names}")
        return self.sheet

    def read_file(self, path: Path, source: Path | bytes) -> bool:
        """Add the records in `source`, and return whether it is a file of records."""
        root = parse_xml(source, source_name=format_path(path))
        if oai_records := find_oai_records(root, format_path(path)):
            for oai_record in oai_records:
                self._read_oai_record(path, oai_record)
            return True
        rows = self._read_rows(path, root, path.name)
        self._entry_by_key[path] = _Entry("", rows)
        return bool(rows) or is_oai_response(root)

    def _read_oai_record(self, path: Path, record: OaiRecord) -> None:
        """Add `record`, unless a later version of it has been read."""
        name = unquote(record.identifier.split(":", 2)[-1])
        rows = [] if record.payload is None else self._read_rows(path, record.payload, name, record.identifier)
        if not rows:
            cause = "the repository has deleted this record" if record.is_deleted else f"it is not {_STANDARDS}"
            location = f"{format_path(path)}:{get_line_number(record.element)}"
            self.sheet.warnings.append(f"{location}: {format_path(record.identifier)}: skipped: {cause}")
        previous_entry = self._entry_by_key.get(record.identifier)
        if previous_entry and previous_entry.datestamp == record.datestamp and rows:  # It may be in another standard.
            previous_entry.rows.extend(rows)
        elif (rows or record.is_deleted) and (previous_entry is None or previous_entry.datestamp <= record.datestamp):
            self._entry_by_key[record.identifier] = _Entry(record.datestamp, rows)

    def _read_rows(self, path: Path, root: Element, name: str, oai_identifier: str = "") -> list[tuple[int, SheetRow]]:
        """Return the records in `root`. If there is only one, `name`, which is that of `root`, may be its video's."""
        elements = find_outermost_elements(
            root, lambda element: get_local_name(element.tag) in _READER_BY_TAG or is_dublin_core_record(element)
        )
        mets_files = _MetsFiles(root)
        for suffix in _EXPORT_SUFFIXES:
            name = name.removesuffix(suffix)
        rows: list[tuple[int, SheetRow]] = []
        for element in elements:
            tag = get_local_name(element.tag)
            reader = _READER_BY_TAG.get(tag, read_dublin_core)(element)
            reader.files += mets_files.find_files(element, is_only_record=len(elements) == 1)
            reader.read_elements.update(part_record.root for part_record in reader.part_records)
            details = RecordDetails(path, identifiers=(oai_identifier,) if oai_identifier else ())
            rank = [*_READER_BY_TAG, tag].index(tag)
            rows += ((rank, self._build_row(part_record, details)) for part_record in reader.part_records)
            if reader.files or reader.identifiers or not reader.part_records:
                details = replace(details, fallback_names=(name,) if len(elements) == 1 else ())
                rows.append((rank, self._build_row(reader, details)))
        for section in find_elements(root, "dmdSec") if elements else ():
            if section not in mets_files.read_sections:
                self._unread_counts[f"dmdSec {format_path(section.get('ID', ''))}"] += 1
        return rows

    def _build_row(self, reader: RecordReader, details: RecordDetails) -> SheetRow:
        identifiers = *(text for _, text in reader.identifiers), *details.identifiers
        files = tuple(file for file in reader.files if file != RecordFile())
        details = replace(details, files=files, identifiers=identifiers, parts=tuple(reader.parts))
        row = SheetRow(get_line_number(reader.root), "", build_metadata(reader.iter_values()), record=details)
        self.sheet.error_messages += (f"{self.sheet.format_row_location(row)}: {text}" for text in reader.problems)
        self._unread_counts.update(reader.list_unread_names())
        return replace(row, file=next(iter(row.list_names()), ""))


class _MetsFiles:
    """The `file` elements of a METS document, by the metadata sections that they or their divisions refer to."""

    def __init__(self, root: Element) -> None:
        self.read_sections: set[Element] = set()
        self._file_by_id: dict[str, RecordFile] = {}
        self._file_ids_by_section_id: dict[str, list[str]] = defaultdict(list)
        for index, element in enumerate(root.iterfind("{*}fileSec//{*}file")):
            locations = (unquote(location.get(_XLINK_HREF, "")) for location in find_elements(element, "FLocat"))
            checksums = filter(None, [parse_checksum(element.get("CHECKSUM", ""))])
            file_id = element.get("ID", str(index))
            self._file_by_id[file_id] = RecordFile(tuple(filter(None, locations)), tuple(checksums))
            self._link_file(element, file_id)
        for pointer in root.iterfind("{*}structMap//*[@FILEID]"):
            division = next((div for div in pointer.iterancestors("{*}div") if any(_iter_section_ids(div))), None)
            if division is not None:
                self._link_file(division, pointer.get("FILEID", ""))

    def _link_file(self, element: Element, file_id: str) -> None:
        for section_id in _iter_section_ids(element) if file_id in self._file_by_id else ():
            self._file_ids_by_section_id[section_id].append(file_id)

    def find_files(self, record: Element, *, is_only_record: bool) -> list[RecordFile]:
        sections = [ancestor for ancestor in record.iterancestors() if "ID" in ancestor.attrib]
        self.read_sections.update(sections)
        file_ids = [
            file_id for section in sections for file_id in self._file_ids_by_section_id.get(section.get("ID", ""), ())
        ]
        return [self._file_by_id[file_id] for file_id in file_ids or (self._file_by_id if is_only_record else ())]


def _iter_section_ids(element: Element) -> Iterator[str]:
    yield from f"{element.get('DMDID', '')} {element.get('ADMID', '')}".split()
