"""Render the flat catalog of segments that Opencast's MPEG-7 parser accepts."""

from fractions import Fraction
from urllib.parse import quote

from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.model import Span
from mp7gen.mpeg7.coverage import find_coverage_flaws
from mp7gen.mpeg7.markup import format_attributes, format_element, sanitize_uri
from mp7gen.mpeg7.profile import NAMESPACE_2001, VIDEO_ID, XSI_NAMESPACE
from mp7gen.mpeg7.time_notation import format_duration, format_time_point

_URI_SAFE_CHARACTERS = "%/:?#[]@!$&'()*+,;="  # XML allows characters such as spaces in a URI, but Opencast does not.


def render_opencast_catalog(request: ExportRequest) -> bytes:
    description, items = request.description, request.build_items()
    flaws = find_coverage_flaws(description.span, [item.span for item in items], in_order=True)
    flaw_kinds = {flaw.kind for flaw in flaws}
    coverage_attributes = format_attributes(
        gap=str("gap" in flaw_kinds).lower(), overlap=str("overlap" in flaw_kinds).lower()
    )
    uri = sanitize_uri(description.media.uri)
    tag = "Audio" if description.media.is_audio_only else "Video"
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<Mpeg7 xmlns="{NAMESPACE_2001}" xmlns:xsi="{XSI_NAMESPACE}">',
        ' <Description xsi:type="ContentEntityType">',
        f'  <MultimediaContent xsi:type="{tag}Type">',
        f'   <{tag} id="{VIDEO_ID}">',
        f"    <MediaLocator>{format_element('MediaUri', uri and quote(uri, safe=_URI_SAFE_CHARACTERS))}</MediaLocator>",
        f"    {_format_media_time(description.span)}",
        f'    <TemporalDecomposition criteria="temporal"{coverage_attributes}>',
    ]
    for item in items:
        lines.append(f"     <{tag}Segment{format_attributes(id=item.id)}>")
        scene_title = item.started_scene and item.started_scene.display_title
        for text in filter(None, (scene_title, item.title, *item.combined_annotations)):
            lines.append(f"      <TextAnnotation>{format_element('FreeTextAnnotation', text)}</TextAnnotation>")
        lines += [f"      {_format_media_time(item.span)}", f"     </{tag}Segment>"]
    lines += [
        "    </TemporalDecomposition>",
        f"   </{tag}>",
        "  </MultimediaContent>",
        " </Description>",
        "</Mpeg7>",
        "",
    ]
    return "\n".join(lines).encode()


def _format_media_time(span: Span) -> str:
    """Return a `MediaTime` element in milliseconds, Opencast's unit. Rounding both ends avoids gaps."""
    start, end = (Fraction(round(time * 1000), 1000) for time in (span.start, span.end_exclusive))
    return (
        f"<MediaTime><MediaTimePoint>{format_time_point(start, 1000)}</MediaTimePoint>"
        f"<MediaDuration>{format_duration(end - start, 1000)}</MediaDuration></MediaTime>"
    )


FORMAT = ExportFormat(
    name="opencast",
    label="Opencast catalog",
    suffix=".opencast.xml",
    file_type=OutputType("an Opencast catalog", allowed_suffixes=DESCRIPTION_SUFFIXES),
    render=render_opencast_catalog,
)
