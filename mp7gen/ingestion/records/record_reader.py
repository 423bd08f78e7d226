"""The part of reading a record that is the same for every standard: text, field rules and unread elements."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from lxml import etree

from mp7gen import dates
from mp7gen.common.languages import parse_language_tag
from mp7gen.fields import MACHINE_MARK, VERBATIM_DATE_FIELD, get_title_type, normalize_heading, parse_creator
from mp7gen.filesystem.suffixes import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from mp7gen.ingestion.catalogue_rows import FieldValue, RecordFile, TimedPart
from mp7gen.model import Creator
from mp7gen.mpeg7.document import Element, find_elements, get_local_name

_BLOCK_TAG_PATTERN = re.compile(r"(?i)</?(?:p|br|div|h[1-6]|ul|ol|li)(?:\s[^<>]*)?/?>")
_INLINE_TAG_PATTERN = re.compile(r"(?i)</?(?:a|b|i|em|strong|span)(?:\s[^<>]*)?>")
_ENTITY_PATTERN = re.compile(r"&#?\w{2,8};")
_URI_PATTERN = re.compile(r"(?i)https?://|(urn|doi|hdl|ark|info):")
_CHECKSUM_PATTERN = re.compile(r"(?i)(?:(?:urn:)?(?:sha-?\d+|md5)[:= ] ?)?([0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{32})")
# Earlier releases did not mark these titles as machine-generated.
_DEFAULT_TITLE_PATTERN = re.compile(r"(Shot|Scene|Section|Passage) \d+( \(.*\))?|Whole (video|recording)")
# The types of title that name the recording itself, in order of preference. A series title never does.
_MAIN_TITLE_TYPES = ("", "main", "proper", "clip", "segment", "episode", "program", "original")
# A title or a description of one of these types is not that of the recording, whatever other words the type has.
_SECONDARY_TYPE_PATTERN = re.compile(r"(?i)series|season|collection|number")
_TIME_OF_DAY_PATTERN = re.compile(r"(?<=-\d\d)T\d\d:\d\d\S*")
_SUMMARY_TYPES = ("summary", "abstract", "synopsis", "description", "")
_CREATION_DATE_TYPES = (VERBATIM_DATE_FIELD, "creat", "produc", "record", "")


def clean_text(text: str) -> str:
    """Return `text` without the HTML that catalogue systems put in records, and without the indentation of XML."""
    text = _INLINE_TAG_PATTERN.sub("", _BLOCK_TAG_PATTERN.sub("\n", text))
    text = _ENTITY_PATTERN.sub(lambda entity: html.unescape(entity[0]), text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def parse_checksum(text: str) -> str | None:
    checksum_match = _CHECKSUM_PATTERN.fullmatch(text)
    return checksum_match[1].lower() if checksum_match else None


def is_sha256(checksum: str) -> bool:
    return len(checksum) == 64


def is_media_name(text: str) -> bool:
    return PurePosixPath(text.partition("?")[0]).suffix.lower() in (*VIDEO_SUFFIXES, *AUDIO_SUFFIXES)


def is_machine_generated(element: Element) -> bool:
    return MACHINE_MARK in (element.get("annotation"), element.get("note"))


def is_default_title(text: str) -> bool:
    return _DEFAULT_TITLE_PATTERN.fullmatch(text) is not None


def _pop_preferred(typed_texts: list[tuple[str, str]], preferred_types: tuple[str, ...]) -> str | None:
    """Remove and return the first text whose type contains the earliest of `preferred_types`. "" means untyped."""
    for preferred_type in preferred_types:
        for index, (text_type, _) in enumerate(typed_texts):
            type_name = text_type.casefold()
            is_match = preferred_type in type_name if preferred_type else type_name in ("", "title")
            if is_match and not _SECONDARY_TYPE_PATTERN.search(type_name):
                return typed_texts.pop(index)[1]
    return None


@dataclass
class RecordReader:
    """Collect the content of the record `root`. A standard's reader passes it each element that it understands."""

    root: Element
    read_elements: set[Element] = field(default_factory=set)
    values: list[FieldValue] = field(default_factory=list)
    files: list[RecordFile] = field(default_factory=list)
    parts: list[TimedPart] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The parts that describe a media file of their own, which are records too.
    part_records: list[RecordReader] = field(default_factory=list)
    # These have (type, text) pairs. Which of them is the main one is decided once all are known.
    titles: list[tuple[str, str]] = field(default_factory=list)
    descriptions: list[tuple[str, str]] = field(default_factory=list)
    dates: list[tuple[str, str]] = field(default_factory=list)
    identifiers: list[tuple[str, str]] = field(default_factory=list)
    rights: list[str] = field(default_factory=list)

    def read_text(self, element: Element) -> str:
        """Return the text in `element`, and mark it as read."""
        self.read_elements.add(element)
        return clean_text("".join(element.itertext()))

    def read_texts(self, parent: Element, *paths: str) -> list[str]:
        return [text for path in paths for child in find_elements(parent, path) if (text := self.read_text(child))]

    def read_first_text(self, parent: Element, *paths: str) -> str | None:
        return next(iter(self.read_texts(parent, *paths)), None)

    def add_values(self, name: str, texts: list[str]) -> None:
        self.values += ((name, text) for text in texts if text)

    def add_field(self, heading: str, text: str) -> None:
        """Add a custom field, or an annotation if there is no `heading`."""
        if heading == VERBATIM_DATE_FIELD:
            self.dates.append((heading, text))
        elif text:
            self.values.append(
                ("fields", (" ".join(heading.split()), text)) if heading.strip() else ("annotations", text)
            )

    def add_creator(self, name: str, roles: list[str], default_role: str) -> None:
        creators = [Creator(name, role.lower()) for role in roles] or [parse_creator(name, default_role)]
        self.values += (("creators", creator) for creator in creators)

    def add_languages(self, texts: list[str]) -> None:
        for text in filter(None, map(str.strip, ";".join(texts).split(";"))):
            tag = parse_language_tag(text)
            self.values.append(("languages", tag) if tag else ("fields", ("language", text)))

    def add_title(self, title_type: str, stored_heading: str, text: str) -> None:
        """Add a title. `stored_heading` is the catalogue column that mp7gen exported it from, if any."""
        if get_title_type(stored_heading):
            self.add_field(stored_heading, text)
        elif text:
            self.titles.append((title_type, text))

    def iter_values(self) -> Iterator[FieldValue]:
        """Yield all the values of the record. The readers' lists of typed texts are emptied of their main values."""
        file_names = {name for file in self.files for name in file.names}
        if (title := _pop_preferred(self.titles, _MAIN_TITLE_TYPES)) is None:
            other_titles = (pair for pair in self.titles if not _SECONDARY_TYPE_PATTERN.search(pair[0]))
            if pair := next(other_titles, None):
                self.titles.remove(pair)
                title = pair[1]
        if title and title not in file_names:  # The standards require a title, so the file name often stands in.
            yield "title", title
        for title_type, text in self.titles:
            type_name = title_type.lower().removesuffix("title").strip() or "alternative"
            yield "fields", (f"{type_name} title", text)
        if summary := _pop_preferred(self.descriptions, _SUMMARY_TYPES):
            yield "summary", summary
        for description_type, text in self.descriptions:
            is_general = description_type.casefold() in _SUMMARY_TYPES
            yield ("annotations", text) if is_general else ("fields", (description_type, text))
        yield from self._iter_dates()
        yield from self._iter_identifiers()
        if self.rights:
            yield "rights", "\n".join(dict.fromkeys(self.rights))
        yield from self.values

    def _iter_dates(self) -> Iterator[FieldValue]:
        # Repositories such as DSpace list the time of the deposit before the date of the work, both without a type.
        sorted_dates = sorted(self.dates, key=lambda pair: not pair[0] and bool(_TIME_OF_DAY_PATTERN.search(pair[1])))
        typed_dates = [(date_type, _TIME_OF_DAY_PATTERN.sub("", text)) for date_type, text in sorted_dates if text]
        if any(date_type == VERBATIM_DATE_FIELD for date_type, _ in typed_dates):  # It replaces its ISO form.
            typed_dates = [pair for pair in typed_dates if "creat" not in pair[0].casefold()]
        date = _pop_preferred(typed_dates, _CREATION_DATE_TYPES) or (typed_dates.pop(0)[1] if typed_dates else None)
        if date and dates.has_ambiguous_order(date):
            self.problems.append(f"the date {date} is skipped: its day or its month may be first; use YYYY-MM-DD")
        elif date:
            yield "date", dates.parse_exact_date(date, day_first=dates.detect_day_first(date) is not False) or date
        for date_type, text in typed_dates:
            yield "fields", (f"date ({date_type.lower() or 'other'})", text)

    def _iter_identifiers(self) -> Iterator[FieldValue]:
        filled_names: set[str] = set()
        for source, text in self.identifiers:
            is_uri = source != "archive" and (normalize_heading(source) in ("uri", "url") or _URI_PATTERN.match(text))
            name = "uri" if is_uri else "identifier"
            yield ("fields", (f"{name} ({source or 'other'})", text)) if name in filled_names else (name, text)
            filled_names.add(name)

    def add_identifier(self, source: str, text: str) -> None:
        """Add an identifier of the asset. One that is a checksum or a file's name only selects the video."""
        checksum = parse_checksum(text)
        if checksum and (is_sha256(checksum) or checksum != text.lower() or re.search("(?i)sha|md5", source)):
            self.files.append(RecordFile(checksums=(checksum,)))
        elif source not in ("archive", "URI") and is_media_name(text):
            self.files.append(RecordFile(names=(text,)))
        elif text:
            self.identifiers.append((source, text))

    def list_unread_names(self) -> list[str]:
        """Return the name of each outermost element that has content, none of which was read or is a machine's."""
        partly_read = {ancestor for element in self.read_elements for ancestor in element.iterancestors()}
        names, stack = [], [*self.root.iterchildren(etree.Element, reversed=True)]
        while stack:
            element = stack.pop()
            if element in self.read_elements or is_machine_generated(element):
                continue
            if element in partly_read:
                stack += element.iterchildren(etree.Element, reversed=True)
            elif "".join(element.itertext()).strip() or (element.attrib and not len(element) and not element.text):
                text_type = element.get("descriptionType") or element.get("annotationType") or element.get("typeLabel")
                names.append(get_local_name(element.tag) + (f" {text_type!r}" if text_type else ""))
        return names
