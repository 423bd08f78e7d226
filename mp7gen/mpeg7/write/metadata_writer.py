"""Write a video's catalogue metadata, and the fingerprints and image embeddings in its `CreationInformation`."""

from itertools import zip_longest

from mp7gen import dates
from mp7gen.fields import ORGANISATION_ROLES, VERBATIM_DATE_FIELD
from mp7gen.model import Creator, Description, Metadata
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.markup import format_element
from mp7gen.mpeg7.write.line_writer import XmlLineWriter
from mp7gen.mpeg7.write.media_writer import format_inline_media, format_named_term

_CHUNK_BYTES = 3 * 2**16  # a multiple of 3, so that only the last chunk has Base64 padding


def write_creation_information(writer: XmlLineWriter, description: Description) -> None:
    metadata = description.metadata
    writer.open_element("<CreationInformation>")
    writer.open_element("<Creation>")
    writer.add_line(format_element("Title", metadata.title or ""))  # ISO requires the element
    if metadata.summary:
        writer.add_line(f"<Abstract>{format_element('FreeTextAnnotation', metadata.summary)}</Abstract>")
    for creator in metadata.creators:
        writer.add_line(_format_creator(creator))
    locations = (f"<Location>{format_element('Name', location)}</Location>" for location in metadata.places)
    for location, date in zip_longest(locations, filter(None, [_format_date(metadata)]), fillvalue=""):
        writer.add_line(f"<CreationCoordinates>{location}{date}</CreationCoordinates>")
    writer.add_line(format_element("CopyrightString", metadata.rights or None))
    writer.close_elements("Creation")
    if metadata.genres or metadata.keywords or metadata.languages:
        _write_classification(writer, metadata)
    embeddings = next((track.vectors for track in description.tracks if track.vectors), None)
    for name, media_type, data in (
        ("fingerprint", profile.FINGERPRINT_MEDIA_TYPE, description.fingerprint),
        ("audio fingerprint", profile.AUDIO_FINGERPRINT_MEDIA_TYPE, description.audio_fingerprint),
        ("picture vectors", profile.EMBEDDINGS_MEDIA_TYPE, embeddings),
    ):
        if data is not None:
            _write_related_material(writer, name, media_type, data)
    writer.close_elements("CreationInformation")


def _write_related_material(writer: XmlLineWriter, name: str, media_type: str, data: bytes) -> None:
    """Write `data` in Base64, as one `RelatedMaterial` element per `_CHUNK_BYTES`."""
    for start in range(0, max(len(data), 1), _CHUNK_BYTES):
        writer.open_element("<RelatedMaterial>")
        writer.add_line(f"<MaterialType><Name>{name}</Name></MaterialType>")
        writer.add_line(format_inline_media(media_type, data[start : start + _CHUNK_BYTES]))
        writer.close_elements("RelatedMaterial")


def _format_creator(creator: Creator) -> str:
    if creator.role in ORGANISATION_ROLES:
        agent = f'<Agent xsi:type="OrganizationType">{format_element("Name", creator.name)}</Agent>'
    else:  # catalogues do not separate given and family names
        agent = f'<Agent xsi:type="PersonType"><Name>{format_element("GivenName", creator.name)}</Name></Agent>'
    return f"<Creator>{format_named_term('Role', 'role', creator.role)}{agent}</Creator>"


def _parse_bounded_date_span(metadata: Metadata) -> dates.DateSpan | None:
    span = dates.span_of(metadata.date)
    return None if span is None or span.is_open else span


def _format_date(metadata: Metadata) -> str:
    if not (span := _parse_bounded_date_span(metadata)):
        return ""
    first_date, last_date = span.format_bounds()
    duration = None if first_date == last_date else f"P{(span.latest - span.earliest).days + 1}D"
    return f"<Date>{format_element('TimePoint', first_date)}{format_element('Duration', duration)}</Date>"


def _write_classification(writer: XmlLineWriter, metadata: Metadata) -> None:
    writer.open_element("<Classification>")
    for genre in metadata.genres:
        writer.add_line(format_named_term("Genre", "genre", genre))
    if metadata.keywords:
        writer.open_element("<Subject>")
        writer.open_element("<KeywordAnnotation>")
        for keyword in metadata.keywords:
            writer.add_line(format_element("Keyword", keyword))
        writer.close_elements("KeywordAnnotation", "Subject")
    for language in metadata.languages:
        writer.add_line(format_element("Language", language))
    writer.close_elements("Classification")


def write_custom_fields(writer: XmlLineWriter, metadata: Metadata) -> None:
    """Write the fields that MPEG-7 has no element for, and the date's original text if `Date` cannot reproduce it."""
    span = _parse_bounded_date_span(metadata)
    fields = metadata.fields
    if metadata.date and not (span and span.to_iso() == metadata.date):
        fields = ((VERBATIM_DATE_FIELD, metadata.date), *fields)
    for name, value in fields:
        label = f'<Label href="{profile.CUSTOM_FIELD_URI}">{format_element("Name", name)}</Label>'
        writer.add_line(
            f"<Semantic>{label}<Definition>{format_element('FreeTextAnnotation', value)}</Definition></Semantic>"
        )
