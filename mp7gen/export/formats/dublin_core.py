"""Render a description as unqualified Dublin Core, in OAI-PMH's `oai_dc` container."""

from collections.abc import Iterable

from mp7gen import dates
from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.export.export_items import get_display_title, get_media_file_name
from mp7gen.export.formats.xml_builder import build_leaf, render_record
from mp7gen.fields import get_dublin_core_term, get_title_type
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.model.containers import get_container_format
from mp7gen.timecode import format_clock_time

_NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"
_ELEMENT_NAMESPACE = "http://purl.org/dc/elements/1.1/"


def render_dublin_core(request: ExportRequest) -> bytes:
    description = request.description
    metadata, media = description.metadata, description.media
    date_range, container = dates.span_of(metadata.date), get_container_format(media)
    values_by_term: dict[str, Iterable[str | None]] = {
        "title": [
            get_display_title(description),
            *(value for heading, value in metadata.fields if get_title_type(heading)),
        ],
        **{
            term: [name for name, role in metadata.creators if get_dublin_core_term(role) == term]
            for term in ("creator", "contributor", "publisher")
        },
        "subject": metadata.keywords,
        "description": [
            metadata.summary,
            *metadata.annotations,
            *(f"{heading}: {value}" for heading, value in metadata.fields if not get_title_type(heading)),
        ],
        "date": [date_range.to_iso() if date_range and not date_range.is_open else metadata.date],
        "type": ["Sound" if media.is_audio_only else "MovingImage", *metadata.genres],  # The first is a DCMI type.
        "format": [container.media_type if container else None, format_clock_time(description.span.duration)],
        "identifier": [metadata.identifier, metadata.uri, get_media_file_name(media)],
        "language": metadata.languages,
        "coverage": metadata.places,
        "rights": [metadata.rights],
    }
    elements = (
        build_leaf(f"{{{_ELEMENT_NAMESPACE}}}{term}", value)
        for term, values in values_by_term.items()
        for value in dict.fromkeys(values)
    )
    return render_record("dc", elements, namespace=_NAMESPACE, prefixes={"dc": _ELEMENT_NAMESPACE})


FORMAT = ExportFormat(
    name="oai_dc",
    label="Dublin Core",
    suffix=".dc.xml",
    file_type=OutputType("a Dublin Core record", allowed_suffixes=DESCRIPTION_SUFFIXES),
    render=render_dublin_core,
    option_names=(),
)
