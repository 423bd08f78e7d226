"""Render a description as an EBUCore 1.10 record."""

from fractions import Fraction

from mp7gen import dates
from mp7gen.common.languages import parse_language_tag
from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.export.export_items import get_display_title, get_media_file_name
from mp7gen.export.formats.record_parts import RecordPart, build_record_parts, get_origin_mark
from mp7gen.export.formats.xml_builder import XmlContent, build_branch, build_leaf, render_record
from mp7gen.export.shot_content import ContentField, ContentText
from mp7gen.fields import ORGANISATION_ROLES, get_dublin_core_term, get_title_type
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.model import Creator, Description, Media, SoundStream
from mp7gen.model.audio_labels import get_level_noun
from mp7gen.model.containers import get_container_format
from mp7gen.model.loudness import find_loudness
from mp7gen.mpeg7.markup import sanitize_uri
from mp7gen.timecode import Timecode, format_source_timecode

_ROOT_TAG = "ebuCoreMain"
_NAMESPACE = "urn:ebu:metadata-schema:ebucore"
_DUBLIN_CORE_NAMESPACE = "http://purl.org/dc/elements/1.1/"


def render_ebucore(request: ExportRequest) -> bytes:
    description, metadata = request.description, request.description.metadata
    fields = [(heading, value, get_title_type(heading)) for heading, value in metadata.fields]
    locations = (build_branch("location", build_leaf("name", location)) for location in metadata.places)
    core_metadata = build_branch(
        "coreMetadata",
        _build_dublin_core_element("title", get_display_title(description)),
        (
            build_branch(
                "alternativeTitle",
                _build_dublin_core_leaf("title", value),
                typeLabel=title_type,
                typeDefinition=heading,
            )
            for heading, value, title_type in fields
            if title_type and value
        ),
        map(_build_creator, metadata.creators),
        (_build_dublin_core_element("subject", keyword) for keyword in metadata.keywords),
        _build_dublin_core_element("description", metadata.summary, "summary"),
        (_build_dublin_core_element("description", text, "annotation") for text in metadata.annotations),
        (
            _build_dublin_core_element("description", value, heading)
            for heading, value, title_type in fields
            if not title_type
        ),
        _build_date(metadata.date),
        build_branch(
            "type",
            _build_dublin_core_leaf("type", "Sound" if description.media.is_audio_only else None),
            (build_branch("genre", typeLabel=genre) for genre in metadata.genres),
        ),
        _build_format(description),
        _build_dublin_core_element("identifier", metadata.identifier, "archive"),
        _build_dublin_core_element("identifier", metadata.uri, "URI"),
        _build_dublin_core_element("identifier", description.media.reel, "reel"),
        (_build_dublin_core_element("language", tag) for tag in metadata.languages),
        build_branch("coverage", build_branch("spatial", locations)),
        _build_dublin_core_element("rights", metadata.rights),
        (_build_part(description, part) for part in build_record_parts(request)),
    )
    return render_record(
        _ROOT_TAG, core_metadata, namespace=_NAMESPACE, prefixes={"dc": _DUBLIN_CORE_NAMESPACE}, version="1.10"
    )


def _build_dublin_core_element(name: str, value: object, type_label: str | None = None) -> XmlContent:
    """Return the EBUCore element `name` around the Dublin Core element of that name, or None if `value` is empty."""
    return build_branch(name, _build_dublin_core_leaf(name, value), typeLabel=type_label) if value else None


def _build_dublin_core_leaf(name: str, value: object) -> XmlContent:
    return build_leaf(f"{{{_DUBLIN_CORE_NAMESPACE}}}{name}", value)


def _build_creator(creator: Creator) -> XmlContent:
    if creator.role in ORGANISATION_ROLES:
        details = build_branch("organisationDetails", build_leaf("organisationName", creator.name))
    else:
        details = build_branch("contactDetails", build_leaf("name", creator.name))
    return build_branch(get_dublin_core_term(creator.role), details, build_branch("role", typeLabel=creator.role))


def _build_date(text: str | None) -> XmlContent:
    date_range = dates.span_of(text)
    date_attributes = {"startDate": date_range.earliest, "endDate": date_range.latest} if date_range else {}
    created = build_branch(
        "created", **{name: day for name, day in date_attributes.items() if day not in (day.min, day.max)}
    )
    return build_branch("date", _build_dublin_core_leaf("date", text), created)


def _format_iso_duration(seconds: Fraction) -> str:
    return f"PT{float(seconds):.6f}".rstrip("0").rstrip(".") + "S"


def _build_format(description: Description) -> XmlContent:
    media, container = description.media, get_container_format(description.media)
    hash_element = build_branch(
        "hash", build_leaf("hashValue", media.sha256), build_branch("hashFunction", typeLabel="SHA-256")
    )
    return build_branch(
        "format",
        None if media.is_audio_only else _build_video_format(media),
        map(_build_audio_format, media.sound),
        build_branch("containerFormat", containerFormatName=container and container.name),
        build_branch("start", _build_start_timecode(media)),
        build_branch("duration", build_leaf("normalPlayTime", _format_iso_duration(description.span.duration))),
        build_leaf("fileSize", media.file_size),
        build_leaf("fileName", get_media_file_name(media)),
        build_branch("mimeType", typeLabel=container and container.media_type),
        build_leaf("locator", sanitize_uri(media.uri)),
        hash_element if len(media.sha256 or "") == 64 else None,
        _build_loudness(description),
    )


def _build_loudness(description: Description) -> XmlContent:
    """Return technical attributes. `loudnessMetadata` needs a whole Audio Definition Model of the file around it."""
    loudness = find_loudness(description.tracks)
    return [
        build_leaf("technicalAttributeFloat", value, typeLabel=name, unit=unit)
        for name, value, unit in (loudness.list_measures() if loudness else ())
    ]


def _build_frame_rate(rate: Fraction | None) -> XmlContent:
    """Return the `frameRate` element. EBUCore represents 29.97 as 30 with a factor of 1000/1001."""
    if not rate:
        return None
    nominal_rate = Timecode(rate).nominal_rate
    return build_leaf(
        "frameRate",
        nominal_rate,
        factorNumerator=(rate / nominal_rate).numerator,
        factorDenominator=(rate / nominal_rate).denominator,
    )


def _build_start_timecode(media: Media) -> XmlContent:
    """Return the `timecode` element in the form that the schema requires: hours below 24, and two frame digits."""
    if not (timecode := media.start_timecode):
        return None
    return build_leaf("timecode", f"{int(timecode[:2]) % 24:02}{timecode[2:9]}{timecode[9:]:0>2}")


def _build_video_format(media: Media) -> XmlContent:
    numerator, denominator = media.aspect.as_integer_ratio() if media.aspect else (None, None)
    aspect = build_leaf("factorNumerator", numerator), build_leaf("factorDenominator", denominator)
    return build_branch(
        "videoFormat",
        build_leaf("width", media.stored_width or media.width, unit="pixel"),
        build_leaf("width", media.stored_width and media.width, unit="pixel", typeLabel="clean aperture"),
        build_leaf("height", media.stored_height or media.height, unit="pixel"),
        build_leaf("height", media.stored_height and media.height, unit="pixel", typeLabel="clean aperture"),
        _build_frame_rate(media.frame_rate),
        build_branch("aspectRatio", aspect, typeLabel="display") if media.aspect else None,
        build_branch("videoEncoding", typeLabel=media.codec),
        build_leaf("scanningFormat", "interlaced" if media.interlaced else "progressive" if media.codec else None),
        build_branch("videoTrack", trackId=media.stream),
        build_leaf("comment", "The frame rate is assumed." if media.rate_assumed else None),
    )


def _build_audio_format(audio_stream: SoundStream) -> XmlContent:
    return build_branch(
        "audioFormat",
        build_branch("audioEncoding", typeLabel=audio_stream.codec),
        build_leaf("samplingRate", audio_stream.sample_rate),
        build_leaf("sampleSize", audio_stream.bits),
        build_branch(
            "audioTrack",
            trackId=audio_stream.stream,
            trackLanguage=audio_stream.language and parse_language_tag(audio_stream.language),
        ),
        build_leaf("channels", audio_stream.channels),
    )


def _build_text(name: str, text: ContentText | None, type_label: str | None = None) -> XmlContent:
    return text and build_branch(
        name,
        _build_dublin_core_leaf(name, text.text),
        build_leaf("subjectCode", sanitize_uri(text.uri)),
        typeLabel=type_label,
        note=get_origin_mark(text),
    )


def _build_part(description: Description, part: RecordPart) -> XmlContent:
    item = part.item
    timecode = format_source_timecode(description.media, item.span.start, description.span.start)
    return build_branch(
        "part",
        _build_text("title", part.title),
        (_build_text("subject", subject) for subject in part.content.get(ContentField.SUBJECTS, ())),
        (_build_dublin_core_element("description", text, "annotation") for text in item.annotations),
        _build_text("description", part.transition, "transition"),
        (
            _build_text("description", text, field)
            for field, texts in part.content.items()
            if field is not ContentField.SUBJECTS
            for text in texts
        ),
        _build_dublin_core_element("description", timecode, "source timecode"),
        (_build_part(description, child) for child in part.children),
        build_branch("partStartTime", build_leaf("offsetNormalPlayTime", _format_iso_duration(item.span.start))),
        build_branch("partDuration", build_leaf("normalPlayTime", _format_iso_duration(item.span.duration))),
        partId=item.id,
        typeLabel=get_level_noun(description.media, "shot" if item.shot else "scene"),
    )


FORMAT = ExportFormat(
    name="ebucore",
    label="EBUCore",
    suffix=".ebucore.xml",
    file_type=OutputType("an EBUCore record", allowed_suffixes=DESCRIPTION_SUFFIXES),
    render=render_ebucore,
    option_names=("level", "track"),
)
