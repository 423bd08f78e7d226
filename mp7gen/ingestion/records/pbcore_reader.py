"""Read a PBCore 2 description or instantiation document."""

import re

from mp7gen.ingestion.catalogue_rows import RecordFile, TimedPart
from mp7gen.ingestion.records.record_reader import (
    RecordReader,
    is_default_title,
    is_machine_generated,
    is_media_name,
    parse_checksum,
)
from mp7gen.mpeg7.document import Element, find_element, find_elements, get_local_name

_EXPORT_SOURCE = "mp7gen"
_CHECKSUM_LABEL_PATTERN = re.compile("(?i)md5|sha|checksum|digest|fixity|hash")
_PART_TEXT_PATHS = (
    *("pbcoreTitle", "pbcoreDescription", "pbcoreSubject", "pbcoreAnnotation", "pbcoreCoverage/coverage"),
    *("pbcoreCreator/creator", "pbcoreContributor/contributor"),
)


def read_pbcore(root: Element) -> RecordReader:
    reader = RecordReader(root)
    if get_local_name(root.tag) == "pbcoreInstantiationDocument":
        _read_instantiation(reader, root)
        return reader
    for element in find_elements(root, "pbcoreIdentifier"):
        text = reader.read_text(element)
        if element.get("source") != "title":  # mp7gen's stand-in for a missing identifier.
            reader.add_identifier(element.get("source", ""), text)
    for element in find_elements(root, "pbcoreTitle"):
        reader.add_title(
            element.get("titleType", ""), element.get("titleTypeAnnotation", ""), reader.read_text(element)
        )
    reader.dates += (
        (element.get("dateType", ""), reader.read_text(element)) for element in find_elements(root, "pbcoreAssetDate")
    )
    for element in find_elements(root, "pbcoreDescription"):
        if not is_machine_generated(element) and (text := reader.read_text(element)):
            description_type = element.get("descriptionType", "")
            # These are the general descriptions of an item at each level of a series.
            is_general = description_type.casefold() in ("program", "episode", "segment", "clip", "item")
            reader.descriptions.append(("" if is_general else description_type, text))
    for element in find_elements(root, "pbcoreSubject"):
        if not is_machine_generated(element):
            reader.add_values("keywords", [reader.read_text(element)])
    reader.add_values("genres", reader.read_texts(root, "pbcoreGenre"))
    for element in find_elements(root, "pbcoreCoverage"):
        is_temporal = (reader.read_first_text(element, "coverageType") or "").casefold() == "temporal"
        for text in reader.read_texts(element, "coverage"):
            reader.values.append(("fields", ("temporal coverage", text)) if is_temporal else ("places", text))
    for kind in ("creator", "contributor", "publisher"):
        for element in find_elements(root, f"pbcore{kind.title()}"):
            for name in reader.read_texts(element, kind):
                reader.add_creator(name, reader.read_texts(element, f"{kind}Role"), kind)
    reader.rights += reader.read_texts(root, "pbcoreRightsSummary/rightsSummary", "pbcoreRightsSummary/rightsLink")
    for element in find_elements(root, "pbcoreInstantiation"):
        _read_instantiation(reader, element)
    for element in find_elements(root, "pbcoreAnnotation"):
        if not is_machine_generated(element):
            reader.add_field(element.get("annotationType", ""), reader.read_text(element))
    _read_parts(reader, root)
    return reader


def _read_instantiation(reader: RecordReader, instantiation: Element) -> None:
    identifiers = find_elements(instantiation, "instantiationIdentifier")
    texts = [
        *(text for text in reader.read_texts(instantiation, "instantiationLocation") if is_media_name(text)),
        *(reader.read_text(element) for element in identifiers if element.get("source") != "reel"),
    ]
    labels = [f"{item.get('source')} {item.text}" for item in identifiers if parse_checksum((item.text or "").strip())]
    for annotation in find_elements(instantiation, "instantiationAnnotation"):
        label = annotation.get("annotationType", "")
        if parse_checksum(text := (annotation.text or "").strip()) and _CHECKSUM_LABEL_PATTERN.search(label):
            reader.read_elements.add(annotation)
            texts.append(text)
            labels.append(label)
    reader.files.append(
        RecordFile(
            names=tuple(text for text in texts if text and not parse_checksum(text)),
            checksums=tuple(filter(None, map(parse_checksum, texts))),
            start_timecode=reader.read_first_text(instantiation, "instantiationTimeStart"),
            has_unlabelled_checksums=not any(map(_CHECKSUM_LABEL_PATTERN.search, labels)),
        )
    )
    reader.add_languages(reader.read_texts(instantiation, "instantiationLanguage"))


def _read_parts(reader: RecordReader, parent: Element) -> None:
    for part in find_elements(parent, "pbcorePart"):
        is_exported = find_element(part, f"pbcoreIdentifier[@source='{_EXPORT_SOURCE}']") is not None
        if find_element(part, "pbcoreInstantiation") is not None and parent is reader.root:
            reader.part_records.append(read_pbcore(part))
        texts = _read_part_texts(reader, part, is_exported=is_exported)
        timed_elements = part, *find_elements(part, "pbcoreTitle"), *find_elements(part, "pbcoreDescription")
        timed = next((element for element in timed_elements if element.get("startTime", "").strip()), None)
        if timed is not None and texts:
            reader.parts.append(TimedPart(texts, timed.get("startTime", ""), timed.get("endTime"), None, is_exported))
        elif texts and find_element(part, "pbcoreInstantiation") is None:
            reader.add_field("", "\n".join(texts))
        _read_parts(reader, part)


def _read_part_texts(reader: RecordReader, part: Element, *, is_exported: bool) -> tuple[str, ...]:
    """Return what people wrote about `part`. In an export, a typed element repeats the analysis or a track."""
    if is_exported:
        elements = find_elements(part, "pbcoreTitle") + find_elements(part, "pbcoreDescription")
        reader.read_elements.update(find_elements(part, "pbcoreIdentifier"))
        elements = [element for element in elements if "descriptionType" not in element.attrib]
    else:
        elements = [element for path in _PART_TEXT_PATHS for element in find_elements(part, path)]
    texts = (reader.read_text(element) for element in elements if not is_machine_generated(element))
    return tuple(dict.fromkeys(text for text in texts if text and not (is_exported and is_default_title(text))))
