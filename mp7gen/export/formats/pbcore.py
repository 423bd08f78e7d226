"""Render a description as a PBCore 2.1 record."""

from collections.abc import Iterator

from lxml.builder import E

from mp7gen import dates
from mp7gen.common.languages import get_bibliographic_code
from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.export.export_items import get_display_title, get_media_file_name
from mp7gen.export.formats.record_parts import RecordPart, build_record_parts, get_origin_mark
from mp7gen.export.formats.xml_builder import XmlContent, build_branch, build_leaf, render_record
from mp7gen.export.shot_content import ContentField, ContentText
from mp7gen.fields import VERBATIM_DATE_FIELD, get_dublin_core_term, get_title_type
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.model import Description, Metadata, SoundStream
from mp7gen.model.audio_labels import get_level_noun
from mp7gen.model.containers import get_container_format
from mp7gen.model.loudness import find_loudness
from mp7gen.timecode import format_clock_time, format_frame_rate, format_source_timecode

_ROOT_TAG = "pbcoreDescriptionDocument"
_NAMESPACE = "http://www.pbcore.org/PBCore/PBCoreNamespace.html"


def render_pbcore(request: ExportRequest) -> bytes:
    description = request.description
    metadata, media = description.metadata, description.media
    date_range = dates.span_of(metadata.date)
    date = date_range.to_iso() if date_range and not date_range.is_open else metadata.date
    identifiers = {"archive": metadata.identifier, "URI": metadata.uri}
    if not any(identifiers.values()):  # PBCore requires an identifier.
        identifiers = {"SHA-256": media.sha256} if media.sha256 else {"title": get_display_title(description)}
    verbatim_date = metadata.date if metadata.date != date else None
    fields = [(heading, value, get_title_type(heading)) for heading, value in metadata.fields]
    return render_record(
        _ROOT_TAG,
        build_leaf("pbcoreAssetDate", date, dateType="Created"),
        (build_leaf("pbcoreIdentifier", value, source=source) for source, value in identifiers.items()),
        build_leaf("pbcoreTitle", get_display_title(description)),
        (
            build_leaf("pbcoreTitle", value, titleType=title_type, titleTypeAnnotation=heading)
            for heading, value, title_type in fields
            if title_type
        ),
        (build_leaf("pbcoreSubject", keyword) for keyword in metadata.keywords),
        _require_description([build_leaf("pbcoreDescription", metadata.summary, descriptionType="Summary")]),
        (build_leaf("pbcoreGenre", genre) for genre in metadata.genres),
        (
            build_branch("pbcoreCoverage", build_leaf("coverage", location), build_leaf("coverageType", "Spatial"))
            for location in metadata.places
        ),
        _build_creators(metadata),
        build_branch("pbcoreRightsSummary", build_leaf("rightsSummary", metadata.rights)),
        _build_instantiation(description),
        build_leaf("pbcoreAnnotation", verbatim_date, annotationType=VERBATIM_DATE_FIELD),
        (build_leaf("pbcoreAnnotation", text) for text in metadata.annotations),
        (
            build_leaf("pbcoreAnnotation", value, annotationType=heading)
            for heading, value, title_type in fields
            if not title_type
        ),
        (_build_part(description, part) for part in build_record_parts(request)),
        namespace=_NAMESPACE,
    )


def _require_description(elements: list[XmlContent]) -> XmlContent:
    """Return `elements`, or an empty `pbcoreDescription` if there are none, as PBCore requires one."""
    return elements if any(element is not None for element in elements) else E("pbcoreDescription")


def _build_creators(metadata: Metadata) -> Iterator[XmlContent]:
    for kind in ("creator", "contributor", "publisher"):
        for name, role in metadata.creators:
            if get_dublin_core_term(role) == kind:
                yield build_branch(
                    f"pbcore{kind.title()}", build_leaf(kind, name), build_leaf(f"{kind}Role", role.title())
                )


def _build_instantiation(description: Description) -> XmlContent:
    media, container = description.media, get_container_format(description.media)
    identifiers = {
        "file name": get_media_file_name(media) or get_display_title(description),
        "SHA-256": media.sha256,
        "reel": media.reel,
    }
    visible_size = media.width and media.height and f"{media.width}x{media.height}"
    stored_size = media.stored_width and media.stored_height and f"{media.stored_width}x{media.stored_height}"
    video_track = build_branch(
        "instantiationEssenceTrack",
        build_leaf("essenceTrackType", "Video"),
        build_leaf("essenceTrackIdentifier", media.stream, source="stream"),
        build_leaf("essenceTrackEncoding", media.codec),
        build_leaf(
            "essenceTrackFrameRate",
            media.frame_rate and format_frame_rate(media.frame_rate),
            unitsOfMeasure="fps",
            annotation="assumed" if media.rate_assumed else None,
        ),
        build_leaf("essenceTrackFrameSize", stored_size or visible_size),
        build_leaf("essenceTrackAspectRatio", media.aspect and "{}:{}".format(*media.aspect.as_integer_ratio())),
        build_leaf("essenceTrackAnnotation", "interlaced" if media.interlaced else None, annotationType="scan type"),
        build_leaf("essenceTrackAnnotation", stored_size and visible_size, annotationType="clean aperture"),
    )
    return build_branch(
        "pbcoreInstantiation",
        (build_leaf("instantiationIdentifier", value, source=source) for source, value in identifiers.items()),
        build_leaf("instantiationDigital", container and container.media_type),
        build_leaf("instantiationStandard", container and container.name),
        build_leaf("instantiationLocation", media.uri or "unknown"),
        build_leaf("instantiationMediaType", "Sound" if media.is_audio_only else "Moving Image"),
        build_leaf("instantiationFileSize", media.file_size, unitsOfMeasure="byte"),
        build_leaf("instantiationTimeStart", media.start_timecode),
        build_leaf("instantiationDuration", format_clock_time(description.span.duration)),
        (build_leaf("instantiationLanguage", get_bibliographic_code(tag)) for tag in description.metadata.languages),
        None if media.is_audio_only else video_track,
        map(_build_audio_track, media.sound),
        _build_loudness(description),
    )


def _build_loudness(description: Description) -> XmlContent:
    loudness = find_loudness(description.tracks)
    return [
        build_leaf("instantiationAnnotation", f"{value} {unit}", annotationType=name)
        for name, value, unit in (loudness.list_measures() if loudness else ())
    ]


def _build_audio_track(audio_stream: SoundStream) -> XmlContent:
    return build_branch(
        "instantiationEssenceTrack",
        build_leaf("essenceTrackType", "Audio"),
        build_leaf("essenceTrackIdentifier", audio_stream.stream, source="stream"),
        build_leaf("essenceTrackEncoding", audio_stream.codec),
        build_leaf("essenceTrackSamplingRate", audio_stream.sample_rate, unitsOfMeasure="Hz"),
        build_leaf("essenceTrackBitDepth", audio_stream.bits),
        build_leaf("essenceTrackLanguage", audio_stream.language and get_bibliographic_code(audio_stream.language)),
        build_leaf("essenceTrackAnnotation", audio_stream.channels, annotationType="channels"),
    )


def _build_text(tag: str, text: ContentText | None, **attributes: object) -> XmlContent:
    return text and build_leaf(tag, text.text, **attributes, ref=text.uri, annotation=get_origin_mark(text))


def _build_part(description: Description, part: RecordPart) -> XmlContent:
    item = part.item
    descriptions: list[XmlContent] = [build_leaf("pbcoreDescription", text) for text in item.annotations]
    descriptions += (
        _build_text("pbcoreDescription", text, descriptionType=field)
        for field, texts in part.content.items()
        if field not in (ContentField.SUBJECTS, ContentField.CAMERA)
        for text in texts
    )
    start, end = item.span.start, item.span.end_exclusive
    start_timecode = format_source_timecode(description.media, start, description.span.start)
    end_timecode = format_source_timecode(description.media, end, description.span.start, is_end=True)
    return build_branch(
        "pbcorePart",
        build_leaf("pbcoreIdentifier", item.id, source="mp7gen"),
        _build_text("pbcoreTitle", part.title),
        (_build_text("pbcoreSubject", subject) for subject in part.content.get(ContentField.SUBJECTS, ())),
        _require_description(descriptions),
        _build_text("pbcoreAnnotation", part.transition, annotationType="transition"),
        (
            _build_text("pbcoreAnnotation", moves, annotationType=ContentField.CAMERA)
            for moves in part.content.get(ContentField.CAMERA, ())
        ),
        (_build_part(description, child) for child in part.children),
        partType=get_level_noun(description.media, "shot" if item.shot else "scene"),
        startTime=format_clock_time(start),
        endTime=format_clock_time(end),
        timeAnnotation=start_timecode and f"source timecode {start_timecode} to {end_timecode}",
    )


FORMAT = ExportFormat(
    name="pbcore",
    label="PBCore",
    suffix=".pbcore.xml",
    file_type=OutputType("a PBCore record", allowed_suffixes=DESCRIPTION_SUFFIXES),
    render=render_pbcore,
    option_names=("level", "track"),
)
