"""Parse TTML and its profiles: DFXP, EBU-TT, SMPTE-TT, IMSC and iTT. Namespaces are ignored, since drafts differ."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from lxml import etree

from mp7gen.common.languages import parse_content_language
from mp7gen.model import Cue, Media, Span, Track
from mp7gen.timecode import Timecode
from mp7gen.video.subtitles.markup import decode_character_references, normalize_text
from mp7gen.video.subtitles.track_timing import (
    SubtitleFormatError,
    align_timecoded_cues,
    build_clock_timed_track,
    build_subtitle_track,
    format_unreadable_times,
)

type _Element = etree._Element

_CLOCK_TIME_PATTERN = re.compile(r"(\d{1,4}):(\d\d):(\d\d)(?:[.,](\d{1,12})|[:;](\d{1,4})(?:\.(\d{1,4}))?)?", re.ASCII)
_OFFSET_TIME_PATTERN = re.compile(r"(\d{1,20}(?:\.\d{1,20})?)(h|ms|m|s|f|t)?", re.ASCII)
_RUBY_ANNOTATION_ROLES = "text", "textContainer", "delimiter"
_CONTENT_TAGS = "body", "div", "p", "span"


def _get_tag(element: _Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _get_attributes(element: _Element) -> dict[str, str]:
    return {str(name).rpartition("}")[2]: str(value).strip() for name, value in element.attrib.items()}


class _TimeParser:
    """Converts time expressions to seconds, with the timing parameters of the root element."""

    def __init__(self, parameters: dict[str, str]) -> None:
        try:
            numerator, denominator = map(int, parameters.get("frameRateMultiplier", "1 1").replace(":", " ").split())
            rate = Fraction(parameters.get("frameRate", "30")) * Fraction(numerator, denominator)
            self._subframe_rate = int(parameters.get("subFrameRate", "1"))
            default_tick_rate = rate * self._subframe_rate if "frameRate" in parameters else 1
            tick_seconds = 1 / Fraction(parameters.get("tickRate", default_tick_rate))
            if rate <= 0 or self._subframe_rate <= 0 or tick_seconds <= 0:
                raise ValueError
        except ValueError, ZeroDivisionError:
            raise SubtitleFormatError("its frame rate or tick rate is not a positive number") from None
        self._seconds_by_unit: dict[str, Fraction | int] = {
            "h": 3600,
            "m": 60,
            "s": 1,
            "ms": Fraction(1, 1000),
            "f": 1 / rate,
            "t": tick_seconds,
        }
        self.is_smpte = parameters.get("timeBase") == "smpte"
        self.timecode = Timecode(rate, drop_frame=parameters.get("dropMode") == "dropNTSC")

    def parse_time(self, expression: str) -> Fraction:
        """Return `expression` in seconds, or raise `ValueError`."""
        if offset_match := _OFFSET_TIME_PATTERN.fullmatch(expression):
            return Fraction(offset_match[1]) * Fraction(self._seconds_by_unit[offset_match[2] or "s"])
        if not (clock_match := _CLOCK_TIME_PATTERN.fullmatch(expression)):
            raise ValueError(expression)
        hours, minutes, seconds, _, frames, subframes = (int(group or 0) for group in clock_match.groups())
        rate = self.timecode.rate
        remainder = Fraction(f"0.{clock_match[4] or 0}") + (frames + Fraction(subframes, self._subframe_rate)) / rate
        if not self.is_smpte:
            return 3600 * hours + 60 * minutes + seconds + remainder
        label = f"{hours % 100:02}:{minutes:02}:{seconds:02}{';' if self.timecode.drop_frame else ':'}00"
        return Timecode.from_string(label, rate).first_frame_number / rate + remainder


class _Scope(NamedTuple):
    """What an element inherits: its active interval, and its attributes. An indefinite end is `math.inf`."""

    start: Fraction
    end: Fraction | float
    language: str | None = None
    track_language: str | None = None  # the language of the enclosing `div`
    speaker: str | None = None
    preserves_space: bool = False


class TtmlDocument:
    """The cues of a TTML document, on its own clock. A cue without an end lasts until `default_end`."""

    def __init__(self, data: bytes, default_end: Fraction, encoding: str | None = None) -> None:
        parser = etree.XMLParser(
            encoding=encoding, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
        )
        try:
            root = etree.fromstring(data, parser)
        except etree.XMLSyntaxError as error:
            raise SubtitleFormatError(f"line {error.lineno} is not well-formed XML") from None
        if next(root.iter(etree.Entity), None) is not None:
            raise SubtitleFormatError("it uses XML entities, which are not expanded")
        parameters = _get_attributes(root)
        self.time_parser, self._default_end = _TimeParser(parameters), default_end
        # With discontinuous markers, each time is a label in the video, and not an offset from its parent.
        self._has_absolute_times = self.time_parser.is_smpte and parameters.get("markerMode") != "continuous"
        self._element_by_id = {
            _get_attributes(element).get("id"): element for element in root.iter("{*}style", "{*}agent")
        }
        self.programme_start_label = (root.findtext(".//{*}documentStartOfProgramme") or "").strip()
        self.has_images = any(
            _get_tag(element) == "image" or "backgroundImage" in _get_attributes(element) for element in root.iter()
        )
        self.unreadable_count = 0
        self.cues_by_language: dict[str | None, list[Cue]] = defaultdict(list)
        language = parse_content_language(parameters.get("lang"))
        scope = _Scope(Fraction(0), math.inf, language, language, None, parameters.get("space") == "preserve")
        for body in root.iterchildren("{*}body"):
            self._visit_element(body, scope, scope.start, [])

    def _find_speaker(self, agent_ids: str) -> str | None:
        agents = (self._element_by_id.get(agent_id) for agent_id in agent_ids.split())
        names = (agent.findtext("{*}name") for agent in agents if agent is not None)
        return ", ".join(" ".join(name.split()) for name in names if name) or None

    def _is_ruby_annotation(self, attributes: dict[str, str]) -> bool:
        styles = (self._element_by_id.get(style_id) for style_id in attributes.get("style", "").split())
        sources = attributes, *(_get_attributes(style) for style in styles if style is not None)
        return any(source.get("ruby") in _RUBY_ANNOTATION_ROLES for source in sources)

    def _build_scope(self, element: _Element, parent: _Scope, sync_time: Fraction) -> _Scope:
        """Return the scope of `element`, whose times are offsets from `sync_time`. Raise `ValueError` if invalid."""
        attributes, parse_time = _get_attributes(element), self.time_parser.parse_time
        base_time = Fraction(0) if self._has_absolute_times else sync_time
        start = base_time + parse_time(attributes["begin"]) if "begin" in attributes else sync_time
        end = min(
            base_time + parse_time(attributes["end"]) if "end" in attributes else math.inf,
            start + parse_time(attributes["dur"]) if "dur" in attributes else math.inf,
        )
        if end < start:
            raise ValueError(end)
        language = parse_content_language(attributes["lang"]) if "lang" in attributes else parent.language
        return _Scope(
            start,
            min(end, parent.end),
            language,
            language if _get_tag(element) in ("body", "div") else parent.track_language,
            self._find_speaker(attributes.get("agent", "")) or parent.speaker,
            attributes["space"] == "preserve" if "space" in attributes else parent.preserves_space,
        )

    def _visit_element(
        self, element: _Element, parent: _Scope, sync_time: Fraction, runs: list[tuple[str, _Scope]]
    ) -> Fraction | float:
        """Append the text of `element` to `runs`, add a cue for each paragraph, and return the element's end."""
        tag, attributes = _get_tag(element), _get_attributes(element)
        try:
            scope = self._build_scope(element, parent, sync_time)
        except ValueError:
            self.unreadable_count += max(len(element.findall(".//{*}p")), 1)
            return sync_time
        runs, child_ends = [] if tag == "p" else runs, []

        def add_text(text: str | None) -> None:
            if text and tag in ("p", "span"):
                runs.append((text if scope.preserves_space else text.replace("\n", " "), scope))
                if text.strip():
                    child_ends.append(scope.end)

        add_text(element.text)
        child_sync_time = scope.start
        for child in element:
            if _get_tag(child) == "br":
                runs.append(("\n", scope))
            elif _get_tag(child) in _CONTENT_TAGS and not self._is_ruby_annotation(_get_attributes(child)):
                child_ends.append(child_end := self._visit_element(child, scope, child_sync_time, runs))
                if attributes.get("timeContainer") == "seq" and isinstance(child_end, Fraction):
                    child_sync_time = child_end
            add_text(child.tail)
        if tag == "p":
            self.cues_by_language[scope.track_language] += self._build_cues(runs, scope)
        return scope.end if attributes.keys() & {"end", "dur"} else max(child_ends, default=scope.start)

    def _build_cues(self, runs: list[tuple[str, _Scope]], paragraph: _Scope) -> Iterator[Cue]:
        """Yield the cues of a paragraph: a new one starts when the speaker changes or all earlier text has ended."""
        groups: list[tuple[list[str], _Scope]] = []
        for text, scope in runs:
            if not text.strip():
                if groups:
                    groups[-1][0].append(text)
            elif scope.end < scope.start:  # it begins after its parent ends
                self.unreadable_count += 1
            elif groups and (last := groups[-1][1]).speaker == scope.speaker and scope.start < last.end:
                merged_scope = last._replace(start=min(last.start, scope.start), end=max(last.end, scope.end))
                groups[-1][0].append(text)
                groups[-1] = groups[-1][0], merged_scope
            else:
                groups.append(([text], scope))
        for parts, scope in groups:
            end = scope.end if isinstance(scope.end, Fraction) else max(self._default_end, scope.start)
            language = paragraph.language if paragraph.language != paragraph.track_language else None
            # Converters such as FFmpeg escape the character references of a SubRip source a second time.
            if text := normalize_text(decode_character_references("".join(parts))):
                yield Cue("", Span(scope.start, end), text, language=language, speaker=scope.speaker)


def _separate_translations(cues_by_language: dict[str | None, list[Cue]]) -> dict[str | None, list[Cue]]:
    """Give a language of single paragraphs its own track, if most of them start with one in another language."""
    result: dict[str | None, list[Cue]] = defaultdict(list)
    for track_language, cues in cues_by_language.items():
        languages_by_start, starts_by_language = defaultdict(set), defaultdict(list)
        for cue in cues:
            languages_by_start[cue.span.start].add(cue.language)
            starts_by_language[cue.language].append(cue.span.start)
        separate_languages = {
            language
            for language, starts in starts_by_language.items()
            if None not in starts_by_language
            or 2 * sum(len(languages_by_start[start]) > 1 for start in starts) > len(starts)
        }
        for cue in cues:
            is_separate = cue.language and cue.language in separate_languages
            result[cue.language if is_separate else track_language].append(
                replace(cue, language=None) if is_separate else cue
            )
    return result


def parse_ttml(text: str, media: Media, span: Span) -> list[Track]:
    """Return one track for each language in `text`, on the clock of the video with `media` and time range `span`."""
    document = TtmlDocument(text.encode(), span.end_exclusive, "utf-8")
    time_parser, tracks = document.time_parser, []
    problem = format_unreadable_times(document.unreadable_count)
    cues_by_language = _separate_translations(document.cues_by_language)
    if document.has_images and not cues_by_language:
        raise SubtitleFormatError("its subtitles are images")
    start_label = document.programme_start_label
    programme_start = time_parser.parse_time(start_label) if _CLOCK_TIME_PATTERN.fullmatch(start_label) else None
    for language, cues in (cues_by_language or {None: []}).items():
        if time_parser.is_smpte:
            aligned_cues = align_timecoded_cues(cues, time_parser.timecode, programme_start, media, span)
            tracks.append(build_subtitle_track(aligned_cues, language, problem))
        else:
            tracks.append(build_clock_timed_track(cues, language, problem, media, span))
        problem = None  # It is reported once for the file.
    return tracks
