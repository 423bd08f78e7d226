"""Read segment times in any of MPEG-7's notations: absolute, relative or counted in increments."""

import re
from fractions import Fraction

from mp7gen.errors import DescriptionError
from mp7gen.mpeg7.document import Element, find_elements, get_line_number, get_local_name
from mp7gen.mpeg7.time_notation import parse_duration, parse_time_point

TimeInterval = tuple[Fraction, Fraction | None]  # (start, end); the end is None if no duration is given

TIME_POINT_TAGS = frozenset({"MediaTimePoint", "MediaRelTimePoint", "MediaRelIncrTimePoint"})
_XPATH_STEP_PATTERN = re.compile(r"(?:[\w.-]+:)?([\w-]+)(?:\[([0-9]{1,9})\])?")
_ZERO = Fraction(0)


class MediaTimeReader:
    """Convert the time elements of one document to seconds. Relative times depend on the segments read before."""

    def __init__(self, source_name: str, frame_rate: Fraction | None = None) -> None:
        self.source_name = source_name
        self.frame_duration = 1 / frame_rate if frame_rate else None
        # Start times of the segments read so far. The first entry is the whole video.
        self.start_by_segment: dict[Element, Fraction] = {}
        self.first_day_ordinal: int | None = None
        # Cached by their text, because children share most times with their parents.
        self.point_cache: dict[str, Fraction] = {}
        self.duration_cache: dict[str, Fraction] = {}

    def read_interval(self, time_elements: Element | list[Element]) -> TimeInterval | None:
        """Return the interval of a `MediaTime` element or of a list of its children, or None if it is empty."""
        start = duration = None
        for element in time_elements:
            tag, text = get_local_name(element.tag), element.text or ""
            try:
                if tag == "MediaTimePoint":
                    start = self.point_cache.get(text)
                    if start is None:
                        start = self.point_cache[text] = self._parse_absolute_point(text)
                elif tag == "MediaDuration":
                    duration = self.duration_cache.get(text)
                    if duration is None:
                        duration = self.duration_cache[text] = self._parse_nonnegative_duration(text)
                elif tag == "MediaRelTimePoint":
                    start = self._find_base_time(element) + self._parse_offset(text)
                elif tag == "MediaRelIncrTimePoint":
                    start = self._find_base_time(element) + self._read_increments(element)
                elif tag == "MediaIncrDuration":
                    duration = self._read_increments(element)
                    if duration < 0:
                        raise ValueError(f"a duration cannot be negative, got {text.strip()[:60]!r}")
            except ValueError as error:
                raise DescriptionError(f"{self.source_name}:{get_line_number(element)}: {tag}: {error}") from error
        if start is None:
            if duration is None:
                return None
            start = next(iter(self.start_by_segment.values()), _ZERO)
        if start.numerator < 0:
            raise DescriptionError(
                f"{self.source_name}:{get_line_number(time_elements[0])}: a segment starts before the media does"
            )
        return start, None if duration is None else start + duration

    def _parse_absolute_point(self, text: str) -> Fraction:
        """Parse a time point. A point with a date counts from midnight of the first date in the document."""
        day_ordinal, seconds = parse_time_point(text, self.frame_duration)
        if day_ordinal is None:
            return seconds
        self.first_day_ordinal = self.first_day_ordinal or day_ordinal
        return seconds + (day_ordinal - self.first_day_ordinal) * 86400

    def _parse_offset(self, text: str) -> Fraction:
        """Parse an offset, written as a duration or, as Opencast does, as a time point."""
        return (
            parse_duration(text, self.frame_duration) if "P" in text else parse_time_point(text, self.frame_duration)[1]
        )

    def _parse_nonnegative_duration(self, text: str) -> Fraction:
        duration = parse_duration(text, self.frame_duration)
        if duration.numerator < 0:
            raise ValueError(f"a duration cannot be negative, got {text.strip()[:60]!r}")
        return duration

    def _read_increments(self, element: Element) -> Fraction:
        """Convert an increment count to seconds, using the inherited time unit or else the frame duration."""
        count_text = (element.text or "").strip()
        if not re.fullmatch(r"[-+]?[0-9]{1,18}", count_text):
            raise ValueError(f"{count_text[:60]!r} is not an integer")
        unit_attribute = _find_inherited_attribute(element, "mediaTimeUnit", "timeUnit")
        unit_seconds = self._parse_nonnegative_duration(unit_attribute[1]) if unit_attribute else self.frame_duration
        if unit_seconds is None:
            raise ValueError("there is no mediaTimeUnit or frame rate to convert the count to seconds")
        return int(count_text) * unit_seconds

    def _find_base_time(self, point: Element) -> Fraction:
        """Return the origin of a relative `point`: the time of its `mediaTimeBase`, or else the video's start."""
        base_attribute = _find_inherited_attribute(point, "mediaTimeBase", "timeBase")
        if base_attribute and "MediaLocator" in base_attribute[1]:
            return _ZERO
        target = _evaluate_simple_xpath(*base_attribute) if base_attribute else None
        while target is not None and target not in self.start_by_segment:
            target = target.getparent()
        return next(iter(self.start_by_segment.values()), _ZERO) if target is None else self.start_by_segment[target]


def _find_inherited_attribute(element: Element, *names: str) -> tuple[Element, str] | None:
    """Return (element, value) for the first attribute in `names` on `element` or on its nearest ancestor, or None."""
    for candidate in (element, *element.iterancestors()):
        for name in names:
            if value := candidate.get(name):
                return candidate, value
    return None


def _evaluate_simple_xpath(element: Element, path: str) -> Element | None:
    """Evaluate the XPath subset that ISO allows in `mediaTimeBase`: names, positions and `..`. Ignore prefixes."""
    steps = path.strip().split("/")
    if not steps[0]:
        element, steps = element.getroottree().getroot(), steps[2:]
    for step in steps:
        if step == "..":
            parent = element.getparent()
            matches = [] if parent is None else [parent]
        elif step_match := _XPATH_STEP_PATTERN.fullmatch(step):
            matches = find_elements(element, step_match[1])[max(int(step_match[2] or 1) - 1, 0) :]
        else:
            matches = [element] if step in ("", ".") else []
        if not matches:
            return None
        element = matches[0]
    return element
