"""Accumulate indented lines of XML, with helpers for the elements that every part of a description uses."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from mp7gen.model import Span
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import MAX_DEPTH
from mp7gen.mpeg7.markup import escape_xml, format_attributes, format_element
from mp7gen.mpeg7.time_notation import format_duration, format_time_point
from mp7gen.mpeg7.title_record import TITLE_INSTRUMENT_KIND
from mp7gen.mpeg7.word_settings import WORDS_INSTRUMENT_KIND

_MAX_SEGMENT_DEPTH = MAX_DEPTH - 8  # leaves room for the elements inside a segment


class RenderedSegment(NamedTuple):
    """The XML of one shot or cue, from a strict rendering."""

    segment: object  # This reference prevents the reuse of its `id()`.
    context: object  # the other values that `xml` depends on
    xml: str
    ids: list[str]


# The rendered segments of one document, by `id(segment)`. An edit leaves nearly all of these objects in place.
RenderCache = dict[int, RenderedSegment]


def _format_setting(name: str, value: str) -> str:
    return f"<Setting{format_attributes(name=name, value=value)}/>"


def _format_inline_instrument(kind: str, settings_xml: str) -> str:
    tool = f'<Tool href="{profile.INSTRUMENT_URI_PREFIX}{kind}"><Name>{kind}</Name></Tool>'
    return f"<Instrument>{tool}{settings_xml}</Instrument>"


class XmlLineWriter:
    """Build an XML document line by line, without a tree. If `strict` is set, a duplicate id raises `ValueError`."""

    def __init__(self, frame_rate: Fraction | None, *, strict: bool, cache: RenderCache | None = None) -> None:
        self.lines: list[str] = []
        self.cache: RenderCache = cache or {}
        self.rendered_segments: RenderCache = {}
        self._registered_ids: list[str] = []
        self.indent = ""
        self.used_ids = {profile.VIDEO_ID}
        self.fractions_per_second = frame_rate.numerator if frame_rate else 1
        self.strict = strict

    def add_line(self, line: str) -> None:
        """Append `line` at the current indentation, unless it is empty."""
        if line:
            self.lines.append(self.indent + line)

    def open_element(self, start_tag: str) -> None:
        self.lines.append(self.indent + start_tag)
        self.indent += " "
        if len(self.indent) > _MAX_SEGMENT_DEPTH:
            raise RecursionError

    def close_elements(self, *tags: str) -> None:
        for tag in tags:
            self.indent = self.indent[:-1]
            self.lines.append(f"{self.indent}</{tag}>")

    def write_cached[SegmentT](
        self, segment: SegmentT, write_segment: Callable[[SegmentT], None], context: object = None
    ) -> None:
        """Call `write_segment(segment)`, unless `cache` has its output for the same object and an equal `context`."""
        context = context, self.indent, self.fractions_per_second
        rendered = self.cache.get(id(segment))
        if rendered and rendered.context == context and self.used_ids.isdisjoint(rendered.ids):
            self.used_ids.update(rendered.ids)
        else:
            first_line_index, self._registered_ids = len(self.lines), []
            write_segment(segment)
            rendered = RenderedSegment(segment, context, "\n".join(self.lines[first_line_index:]), self._registered_ids)
            del self.lines[first_line_index:]
            self._registered_ids = []
        self.lines.append(rendered.xml)
        self.rendered_segments[id(segment)] = rendered

    def write_annotations(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.add_line(f"<TextAnnotation>{format_element('FreeTextAnnotation', text)}</TextAnnotation>")

    def format_media_time(self, span: Span) -> str:
        return (
            f"<MediaTime><MediaTimePoint>{format_time_point(span.start, self.fractions_per_second)}</MediaTimePoint>"
            f"<MediaDuration>{format_duration(span.duration, self.fractions_per_second)}</MediaDuration></MediaTime>"
        )

    def register_id(self, identifier: str) -> str:
        """Record `identifier` as used, and return it escaped for an attribute value."""
        if identifier in self.used_ids and self.strict:
            raise ValueError(f"the id {identifier!r} is used twice")
        self.used_ids.add(identifier)
        self._registered_ids.append(identifier)
        return escape_xml(identifier, in_attribute=True)

    def write_instrument(
        self, instrument_kind: str | None, tool_name: str | None, settings: Iterable[tuple[str, str]]
    ) -> None:
        self.open_element("<Instrument>")
        self.add_line(
            f"<Tool{format_attributes(href=instrument_kind and profile.INSTRUMENT_URI_PREFIX + instrument_kind)}>"
            f"{format_element('Name', tool_name)}</Tool>"
        )
        for setting_name, value in settings:
            self.add_line(_format_setting(setting_name, value))
        self.close_elements("Instrument")

    def write_header(
        self,
        confidence: float | None,
        *,
        confirmed: bool = False,
        word_settings: Iterable[tuple[str, str]] = (),
        title_settings: Iterable[tuple[str, str]] = (),
    ) -> None:
        """Write a `Header` with `confidence`, the confirmation marker, the word times and the title record, if any."""
        content = format_element("Confidence", None if confidence is None else float(confidence))
        if confirmed:
            content += _format_inline_instrument("person", "")
        for kind, pairs in (WORDS_INSTRUMENT_KIND, word_settings), (TITLE_INSTRUMENT_KIND, title_settings):
            if settings := "".join(_format_setting(name, value) for name, value in pairs):
                content += _format_inline_instrument(kind, settings)
        if content:
            self.add_line(f'<Header xsi:type="DescriptionMetadataType">{content}</Header>')
