"""Render a shot list for printing: one HTML file, with a picture of each shot embedded in it."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from mp7gen.common.languages import get_language_name
from mp7gen.errors import MissingFileError, VideoError
from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.export.export_items import ExportItem, get_display_title, get_media_file_name, get_transition_kind
from mp7gen.export.shot_content import Content, ContentText, build_contents
from mp7gen.fields import MACHINE_MARK, join_field_values
from mp7gen.filesystem.output_guard import HTML_PAGE_OUTPUT
from mp7gen.model import Description, TransitionKind
from mp7gen.model.audio_labels import get_level_noun, label_audio_segments
from mp7gen.timecode import format_clock_time, format_frame_rate, format_source_timecode

_PICTURE_MAX_SIDE_PIXELS = 320  # about 200 dpi at the printed width of 40 mm
_JPEG_QUALITY = 80
_MAX_UNBROKEN_ROW_LENGTH = 800  # in characters, about a fifth of a page; a longer row may continue on the next page


class _Row(NamedTuple):
    id: str
    number: int
    picture: str | None  # a JPEG image in Base64
    start: str
    end: str
    details: str
    title: ContentText | None
    fields: list[tuple[str, str, list[ContentText]]]  # (label, separator, texts)

    @property
    def is_long(self) -> bool:
        return sum(len(item.text) for *_, texts in self.fields for item in texts) > _MAX_UNBROKEN_ROW_LENGTH


class _Section(NamedTuple):
    heading: str | None
    title: ContentText | None
    annotations: tuple[str, ...]
    rows: list[_Row]


class _PrintableFormat(ExportFormat):
    def render_with_warnings(self, request: ExportRequest) -> tuple[bytes, list[str]]:
        return _render_page(request)


def _render_page(request: ExportRequest) -> tuple[bytes, list[str]]:
    """Return the page, and warnings about missing pictures. Only the warnings may name directories."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    description, items = request.description, request.build_items()
    noun, warnings = get_level_noun(description.media, request.level), []
    pictures: Sequence[str | None] = [None] * len(items)
    try:
        pictures = _extract_pictures(request, items)
        if missing_count := pictures.count(None):
            warnings.append(f"{missing_count} of {len(items)} {noun}s have no picture, as the video ends before them")
    except (MissingFileError, VideoError) as error:
        if request.options.video:
            raise
        warnings.append(f"the {noun} list has no pictures: {error}")
    environment = Environment(
        loader=PackageLoader("mp7gen.export"), autoescape=True, trim_blocks=True, undefined=StrictUndefined
    )
    html = environment.get_template("printable_shot_list.html").render(
        title=get_display_title(description),
        noun=noun,
        facts=list(_iter_facts(description, f"{noun.capitalize()}s", len(items))),
        sections=_build_sections(request, items, pictures),
        has_pictures=any(pictures),
        picture_heading="Waveform" if description.media.is_audio_only else "Picture",
        picture_notice=not any(pictures) and "This list has no pictures, because the media file was not available.",
        machine_mark=MACHINE_MARK,
    )
    return html.encode(errors="replace"), warnings


def _extract_pictures(request: ExportRequest, items: Sequence[ExportItem]) -> Sequence[str | None]:
    """Return the middle keyframe of each shot, or of each scene's longest shot, as a JPEG image in Base64."""
    import cv2

    from mp7gen.common.frames import Bytes
    from mp7gen.export.keyframe_images import extract_images, get_middle_keyframe_time

    def encode_picture(_: int, rgb: Bytes) -> str:
        _, data = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        return base64.b64encode(data.tobytes()).decode()

    def choose_time(item: ExportItem) -> Fraction:
        shots = [item.shot] if item.shot else item.scene.shots() if item.scene else ()
        shot = max(shots, key=lambda shot: shot.span.duration, default=None)
        return get_middle_keyframe_time(shot) if shot else item.span.start + item.span.duration / 2

    times = [float(choose_time(item)) for item in items]
    description = replace(request.description, media=request.stored_media)
    if (get_jpeg := request.options.get_frame_jpeg) and not description.media.is_audio_only:
        return [base64.b64encode(get_jpeg(time, _PICTURE_MAX_SIDE_PIXELS)).decode() for time in times]
    video = request.options.video
    return extract_images(description, request.xml_path, video, times, encode_picture, _PICTURE_MAX_SIDE_PIXELS)


def _iter_facts(description: Description, count_label: str, item_count: int) -> Iterator[tuple[str, str]]:
    """Yield the (label, value) pairs of the page's header: the catalogue record, then the file."""
    metadata, media = description.metadata, description.media
    languages = tuple(map(get_language_name, metadata.languages))
    for name, value in join_field_values(replace(metadata, title=None, languages=languages)).items():
        yield name[:1].upper() + name[1:], value
    yield from (("Notes", annotation) for annotation in metadata.annotations)
    frame_rate = None if media.is_audio_only else media.frame_rate
    file_details = (
        get_media_file_name(media),
        format_clock_time(description.span.duration),
        frame_rate and f"{format_frame_rate(frame_rate)} fps",
        media.reel and f"reel {media.reel}",
    )
    yield "File", ", ".join(str(detail) for detail in file_details if detail)
    yield count_label, str(item_count)


def _build_sections(
    request: ExportRequest, items: Sequence[ExportItem], pictures: Sequence[str | None]
) -> list[_Section]:
    """Return the rows of `items`, under a heading for each scene if they are shots."""
    description = request.description
    contents, audio_labels = (
        build_contents(description, items, request.options.track),
        label_audio_segments(description),
    )
    rows = (
        (item, _build_row(description, item, number, picture, contents[item.id], audio_labels.get(item.id)))
        for number, (item, picture) in enumerate(zip(items, pictures, strict=True), 1)
    )
    sections = []
    for scene_number, (_, pairs) in enumerate(groupby(rows, lambda pair: _get_parent_id(pair[0])), 1):
        scene_items, scene_rows = zip(*pairs, strict=True)
        if scene := scene_items[0].shot and scene_items[0].scene:
            heading = f"{get_level_noun(description.media, 'scene').capitalize()} {scene_number}"
            title = _build_title(scene.display_title, scene.title_origin)
            sections.append(_Section(heading, title, scene.annotations, list(scene_rows)))
        else:
            sections.append(_Section(None, None, (), list(scene_rows)))
    return sections


def _get_parent_id(item: ExportItem) -> str | None:
    return item.scene.id if item.shot and item.scene else None


def _build_title(text: str | None, origin: str | None) -> ContentText | None:
    return ContentText(text, origin == "machine") if text else None


def _build_row(
    description: Description,
    item: ExportItem,
    number: int,
    picture: str | None,
    content: Content,
    audio_label: str | None,
) -> _Row:
    media, span, origin = description.media, item.span, description.span.start
    fields = [("Notes", " | ", [ContentText(text, False) for text in item.annotations])] if item.annotations else []
    fields += [("Sound", "", [ContentText(audio_label, True)])] if audio_label else []
    fields += [(field.capitalize(), field.separator, texts) for field, texts in content.items()]
    transition_kind = get_transition_kind(media, item)
    transition = f", {transition_kind}" if transition_kind and transition_kind is not TransitionKind.CUT else ""
    return _Row(
        item.id,
        number,
        picture,
        format_source_timecode(media, span.start, origin) or format_clock_time(span.start),
        format_source_timecode(media, span.end_exclusive, origin, is_end=True) or format_clock_time(span.end_exclusive),
        f"{float(span.duration):.1f} s{transition}",
        _build_title(item.title, item.title_origin),
        fields,
    )


FORMAT = _PrintableFormat(
    name="html",
    label="Shot list for printing (HTML)",
    suffix=".html",
    file_type=HTML_PAGE_OUTPUT,
    render=lambda request: _render_page(request)[0],
    option_names=("level", "track", "video"),
)
