"""Choose the file that Saxon reads for each description: the stored file itself, or a temporary copy."""

import os
import re
from pathlib import Path

from lxml import etree

from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import normalize_namespace, parse_xml, read_xml_bytes
from mp7gen.mpeg7.read.content_elements import find_mpeg7_root, remove_other_videos
from mp7gen.mpeg7.read.description_reader import read_parsed_document
from mp7gen.xquery.query_source import QuerySource, mask_text

# It replaces the omitted data. A result that contains it is computed again from the whole files.
OMISSION_MARKER = "\ufdd0"

_PLAIN_HEADER_PATTERN = re.compile(
    rb'<\?xml version="1\.0" encoding="UTF-8"\?>\s*<Mpeg7 [^>]*xmlns="' + re.escape(profile.NAMESPACE.encode()) + b'"'
)
_SEGMENT_WITHOUT_ID_PATTERN = re.compile(rb"Segment(?<=<VideoSegment|<AudioSegment)(?! id=)")
_BULK_DATA_PATTERN = re.compile(
    rb'<(?:VisualDescriptor xsi:type="(?:ScalableColor|ColorLayout|EdgeHistogram|DominantColor|GoFGoPColor)Type"'
    rb"[^>]*+(?<!/)>[^<]*+(?:<(?!/VisualDescriptor>|!)[^<]*+)*+</VisualDescriptor>|MediaData64>[^<]*</MediaData64>)"
)
_BULK_DATA_NAME_PATTERN = re.compile(
    r"VisualDescriptor|Color|Coeff|Component|NumOfBins|SpatialCoherency|Value|Percentage|Index|BinCounts|numOf"
    r"|aggregation|:type|\}type|Media(?:Data64|Locator)|InlineMedia|RelatedMaterial"
    r"|\b(?:node|element|attribute|deep-equal|serialize|string-length|path|doc|base-uri|document-uri|uri-collection)"
    r"\s*[(#]|(?://|::)\s*text\s*\("
)
# An asterisk is a wildcard unless it follows an operand, a type or the lookup operator, or precedes a local name.
_NON_WILDCARD_PATTERN = re.compile(r"(?:[)\]?\d]|[$?][\w-]+|\bxs:\w+)\s*\*|\*:(?=\w)")


def can_omit_bulk_data(source: QuerySource) -> bool:
    """Return whether the query has no means of selecting Base64 data or a colour or edge descriptor."""
    if source.is_stylesheet or source.has_modules:
        return False
    code = mask_text(source.text, keep_strings=True)
    return not _BULK_DATA_NAME_PATTERN.search(code) and "*" not in _NON_WILDCARD_PATTERN.sub("", code)


def prepare_document(path: Path, copy_directory: Path, *, omit_bulk_data: bool) -> Path:
    """Return the absolute path of the file that stands for the description at `path`.

    A copy keeps the file's name, and is written in `copy_directory`, which is created if needed.
    """
    xml = read_xml_bytes(path)
    is_plain = (
        _PLAIN_HEADER_PATTERN.match(xml)
        and profile.STRUCTURAL_TERM_PREFIX.encode() in xml
        and not _SEGMENT_WITHOUT_ID_PATTERN.search(xml)
    )
    if not is_plain:
        xml = _normalize_document(xml, path)
    elif omit_bulk_data:
        xml = _BULK_DATA_PATTERN.sub(OMISSION_MARKER.encode(), xml)
    elif str(path.absolute()).isprintable() and path.suffix == ".xml":  # Saxon cannot open a name that is not Unicode.
        return path.absolute()
    name = os.fsencode(path.name).decode(errors="replace")
    copy_path = copy_directory / os.fsdecode("".join(filter(str.isprintable, name)).encode())
    with translate_os_errors(copy_path):
        copy_directory.mkdir(exist_ok=True)
        copy_path.write_bytes(xml)
    return copy_path


def _normalize_document(xml: bytes, path: Path) -> bytes:
    """Return the document in UTF-8 and the 2004 namespace, without a DTD or a wrapper, and with the catalog's ids."""
    name = format_path(path)
    root, identified_root = parse_xml(xml, keep_comments=True, source_name=name), parse_xml(xml, source_name=name)
    read_parsed_document(identified_root, name)
    for element, identified in zip(root.iter(etree.Element), identified_root.iter(etree.Element), strict=True):
        if segment_id := identified.get("id"):
            element.set("id", segment_id)
    remove_other_videos(root)
    root = find_mpeg7_root(root, name)
    normalize_namespace(root)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, with_tail=False)
