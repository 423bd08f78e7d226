"""Read a simple or qualified Dublin Core record: any element whose children are Dublin Core's."""

from lxml import etree

from mp7gen.fields import get_title_type
from mp7gen.ingestion.records.record_reader import RecordReader
from mp7gen.mpeg7.document import Element, get_local_name

_NAMESPACE_PREFIXES = "{http://purl.org/dc/elements/1.1/}", "{http://purl.org/dc/terms/}"
_RDF_RESOURCE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource"
_TYPE_URI = "http://purl.org/dc/dcmitype/"
_DATE_TERMS = "created", "issued", "available", "dateCopyrighted"
# These say that the resource is a video or a recording, and not what its genre is.
_MEDIA_TYPES = "movingimage", "moving image", "image", "sound", "video", "audio"
_OPEN_ACCESS_TERMS = "info:eu-repo/semantics/openaccess", "open access", "http://purl.org/coar/access_right/c_abf2"
# OpenAIRE puts these access levels in `dc:rights`, since simple Dublin Core has no `accessRights`.
_RESTRICTED_ACCESS_TERMS = tuple(
    f"info:eu-repo/semantics/{name}access" for name in ("closed", "embargoed", "restricted")
)
_FIELD_HEADING_BY_TERM = {
    "temporal": "temporal coverage",
    "tableOfContents": "contents",
    "rightsHolder": "rights holder",
}


def is_dublin_core_record(element: Element) -> bool:
    return any(str(child.tag).startswith(_NAMESPACE_PREFIXES) for child in element)


def read_dublin_core(root: Element) -> RecordReader:
    reader = RecordReader(root)
    for element in root.iterchildren(etree.Element):
        if str(element.tag).startswith(_NAMESPACE_PREFIXES):
            text = reader.read_text(element) or element.get(_RDF_RESOURCE, "")
            if text and not _add_term(reader, get_local_name(element.tag), text):
                reader.read_elements.discard(element)
    return reader


def _split_terms(text: str) -> list[str]:
    """Split a list of terms, which systems such as CONTENTdm write in one element."""
    return [term.strip() for term in text.split(";")]


def _add_term(reader: RecordReader, term: str, text: str) -> bool:
    """Add the value `text` of the element `term` to `reader`, and return whether that element is supported."""
    match term:
        case "title" | "alternative":
            reader.add_title("" if term == "title" else term, "", text)
        case "creator" | "contributor" | "publisher":
            reader.add_creator(text, [], term)
        case "subject":
            reader.add_values("keywords", _split_terms(text))
        case "description" | "abstract":
            heading, _, value = text.partition(": ")
            if value and get_title_type(heading):
                reader.add_field(heading, value)
            else:
                reader.descriptions.append(("" if term == "description" else term, text))
        case "date":
            reader.dates.append(("", text))
        case _ if term in _DATE_TERMS:
            reader.dates.append((term, text))
        case "type":
            genres = (
                name for name in _split_terms(text) if name.removeprefix(_TYPE_URI).casefold() not in _MEDIA_TYPES
            )
            reader.add_values("genres", list(genres))
        case "identifier":
            reader.add_identifier("", text)
        case "language":
            reader.add_languages([text])
        case "coverage" | "spatial":
            reader.add_values("places", [text])
        case "rights" | "license":
            reader.rights.append(text)
            if text.casefold() in _RESTRICTED_ACCESS_TERMS:
                reader.add_field("access rights", text)
        case "accessRights":
            reader.add_field("access rights", "open" if text.casefold() in _OPEN_ACCESS_TERMS else text)
        case _ if term in _FIELD_HEADING_BY_TERM:
            reader.add_field(_FIELD_HEADING_BY_TERM[term], text)
        case _:
            return False
    return True
