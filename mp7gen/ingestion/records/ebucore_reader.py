"""Read an EBUCore record."""

import re
from fractions import Fraction

from mp7gen.ingestion.catalogue_rows import RecordFile, TimedPart
from mp7gen.ingestion.records.record_reader import RecordReader, is_default_title, is_machine_generated, parse_checksum
from mp7gen.mpeg7.document import Element, find_element, find_elements, get_local_name

_EXPORTED_PART_TYPES = "shot", "scene", "passage", "section"
_POSITIVE_INTEGER_PATTERN = re.compile(r"0*[1-9]\d{0,11}", re.ASCII)


def read_ebucore(root: Element) -> RecordReader:
    """Read `root`, which is a `coreMetadata` element or one of its parts."""
    reader = RecordReader(root)
    for element in find_elements(root, "title"):
        for text in reader.read_texts(element, "title"):
            reader.add_title("", "", text)
    for element in find_elements(root, "alternativeTitle"):
        for text in reader.read_texts(element, "title"):
            reader.add_title(element.get("typeLabel") or "alternative", element.get("typeDefinition", ""), text)
    for kind in ("creator", "contributor", "publisher"):
        for element in find_elements(root, kind):
            roles = _read_labels(reader, element, "role")
            for name in _read_entity_names(reader, element):
                reader.add_creator(name, roles, kind)
    for element in find_elements(root, "subject"):
        if not is_machine_generated(element):
            reader.add_values("keywords", reader.read_texts(element, "subject"))
    for element in find_elements(root, "description"):
        description_type = element.get("typeLabel") or element.get("typeLink", "")
        for text in [] if is_machine_generated(element) else reader.read_texts(element, "description"):
            if description_type == "annotation":
                reader.add_field("", text)
            else:
                reader.descriptions.append((description_type, text))
    for element in find_elements(root, "date"):
        _read_date(reader, element)
    reader.add_values("genres", _read_labels(reader, root, "type/genre"))
    for element in find_elements(root, "format"):
        _read_format(reader, element)
    for element in find_elements(root, "identifier"):
        for text in reader.read_texts(element, "identifier") if element.get("typeLabel") != "reel" else ():
            reader.add_identifier(element.get("typeLabel", ""), text)
    reader.add_languages(reader.read_texts(root, "language/language"))
    reader.add_values("places", reader.read_texts(root, "coverage/coverage", "coverage/spatial/location/name"))
    reader.rights += reader.read_texts(root, "rights/rights", "rights/copyrightStatement", "rights/rightsLink")
    _read_parts(reader, root)
    return reader


def _read_labels(reader: RecordReader, parent: Element, path: str) -> list[str]:
    labelled_elements = [element for element in find_elements(parent, path) if element.get("typeLabel", "").strip()]
    reader.read_elements.update(labelled_elements)
    return [" ".join(element.get("typeLabel", "").split()) for element in labelled_elements]


def _read_entity_names(reader: RecordReader, entity: Element) -> list[str]:
    """Return the names of the people in `entity`, or else of its organisations."""
    names = (
        reader.read_first_text(contact, "name") or " ".join(reader.read_texts(contact, "givenName", "familyName"))
        for contact in find_elements(entity, "contactDetails")
    )
    return [*filter(None, names)] or reader.read_texts(entity, "organisationDetails/organisationName")


def _read_date(reader: RecordReader, date: Element) -> None:
    texts = reader.read_texts(date, "date")
    reader.dates += ((date.get("typeLabel", ""), text) for text in texts)
    for period in date:
        bounds = (period.get(f"{edge}Date") or period.get(f"{edge}Year") for edge in ("start", "end"))
        text = "/".join(dict.fromkeys(filter(None, bounds))) or period.get("date") or period.get("year")
        period_type = get_local_name(period.tag)
        if text:
            reader.read_elements.add(period)
            if not (texts and period_type == "created"):  # Beside a Dublin Core date, it repeats that date.
                reader.dates.append((period.get("typeLabel") or period_type, text))


def _read_format(reader: RecordReader, media_format: Element) -> None:
    file_names, locators = reader.read_texts(media_format, "fileName"), reader.read_texts(media_format, "locator")
    # A locator is the file's path, or its directory.
    paths = [f"{locator}{name}" for locator in locators if locator.endswith(("/", "\\")) for name in file_names]
    paths += (locator for locator in locators if not locator.endswith(("/", "\\")))
    checksums = tuple(filter(None, map(parse_checksum, reader.read_texts(media_format, "hash/hashValue"))))
    reader.read_elements.update(find_elements(media_format, "hash"))
    start_timecode = reader.read_first_text(media_format, "start/timecode")
    reader.files.append(RecordFile((*paths, *file_names), checksums, start_timecode))


def _read_time(reader: RecordReader, part: Element, name: str) -> str | Fraction | None:
    """Return the time in the child `name` of `part`. Edit units are converted to seconds if they have a rate."""
    element = find_element(part, f"{name}/*")
    text = None if element is None else reader.read_text(element)
    if element is None or not text or get_local_name(element.tag) != "editUnitNumber":
        return text or None
    factors = element.get("editRate", ""), element.get("factorNumerator", "1"), element.get("factorDenominator", "1")
    if not (re.fullmatch("[0-9]{1,18}", text) and all(map(_POSITIVE_INTEGER_PATTERN.fullmatch, factors))):
        return f"{text} edit units at no valid editRate"
    rate, numerator, denominator = map(int, factors)
    return Fraction(int(text) * denominator, rate * numerator)


def _read_parts(reader: RecordReader, parent: Element) -> None:
    for part in find_elements(parent, "part"):
        has_separate_file = find_element(part, "format/fileName") is not None
        if has_separate_file and parent is reader.root:
            reader.part_records.append(read_ebucore(part))
        is_exported = (
            part.get("typeLabel") in _EXPORTED_PART_TYPES
            and find_element(part, "partStartTime/offsetNormalPlayTime") is not None
            and "partId" in part.attrib
        )
        texts = _read_part_texts(reader, part, is_exported=is_exported)
        start, end, duration = (
            _read_time(reader, part, f"part{name}") for name in ("StartTime", "EndTime", "Duration")
        )
        if start is not None and texts:
            reader.parts.append(TimedPart(texts, start, end, duration, is_exported))
        elif texts and not has_separate_file:
            reader.add_field("", "\n".join(texts))
        _read_parts(reader, part)


def _read_part_texts(reader: RecordReader, part: Element, *, is_exported: bool) -> tuple[str, ...]:
    """Return what people wrote about `part`. In an export, other types than `annotation` repeat the analysis."""
    texts = [] if is_exported else [" ".join(part.get("partName", "").split())]
    for name in ("title", "description") if is_exported else ("title", "description", "subject"):
        for element in find_elements(part, name):
            label = element.get("typeLabel", "annotation")
            if is_machine_generated(element) or (is_exported and label != "annotation"):
                continue
            is_general = name != "description" or label.casefold() in ("", "annotation", "summary", "synopsis")
            texts += (text if is_general else f"{label}: {text}" for text in reader.read_texts(element, name))
    for kind in ("creator", "contributor"):
        texts += (name for entity in find_elements(part, kind) for name in _read_entity_names(reader, entity))
    texts += reader.read_texts(part, "coverage/spatial/location/name")
    return tuple(dict.fromkeys(text for text in texts if text and not (is_exported and is_default_title(text))))
