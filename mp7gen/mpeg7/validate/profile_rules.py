"""Check the profile's rules that its schema cannot express: segment nesting and coverage, counts and references."""

from collections.abc import Iterator

from mp7gen.errors import DescriptionError
from mp7gen.model import HISTOGRAMS_BYTE_COUNT, Span
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.coverage import find_coverage_flaws
from mp7gen.mpeg7.document import Element, find_elements, get_line_number, get_local_name, get_tool_name
from mp7gen.mpeg7.read.descriptor_reader import get_descriptor_kind
from mp7gen.mpeg7.read.segment_reader import decode_inline_media
from mp7gen.mpeg7.read.time_reader import MediaTimeReader

# The invalid element, and a message that gives the cause.
ElementError = tuple[Element, str]

_ALLOWED_DESCRIPTORS_BY_TERM = {
    "shot": {"GoFGoPColor", "MotionActivity"},
    "microsegment": {"CameraMotion"},
    "keyframe": {"ScalableColor", "ColorLayout", "EdgeHistogram", "DominantColor"},
}


def find_reference_errors(root: Element) -> Iterator[ElementError]:
    """Yield an error for each duplicate id and each unresolved `idref`. libxml2 does not check the latter."""
    element_by_id: dict[str, Element] = {}
    references = []
    for element in root.iter():  # XPath would sort the results, in time quadratic in the sibling count
        element_id = element.get("id", "").strip()
        if element_id and element_by_id.setdefault(element_id, element) is not element:
            yield element, f"the id {element_id!r} is already used on line {get_line_number(element_by_id[element_id])}"
        if (target_id := element.get("idref")) is not None:
            references.append((element, target_id.strip()))
    for element, target_id in references:
        if target_id not in element_by_id:
            yield element, f"refers to {target_id!r}, and no element has that id"


def find_profile_errors(root: Element) -> Iterator[ElementError]:
    """Yield the errors in the document's segment tree and in its index of similar shots."""
    videos = find_elements(root, "Description/MultimediaContent/Video")
    # An `Audio` element without `MediaInformation` is a track, and one beside a `Video` is another tool's.
    videos = videos or find_elements(root, "Description/MultimediaContent/Audio[{*}MediaInformation]")
    if len(videos) != 1:
        yield root, f"a description holds one Video, or one Audio with MediaInformation, and this holds {len(videos)}"
    checker = _SegmentChecker(requires_full_coverage=profile.is_mp7gen_tool(get_tool_name(root)))
    for video in videos:
        yield from checker.check_segment(video, get_local_name(video.tag).lower(), checker.read_span(video))
    indexed_ids = set()
    for reference in root.iter("{*}SegmentRef"):
        segment_id = reference.get("idref", "")
        if checker.term_by_id.get(segment_id, "shot") != "shot":
            yield reference, f"refers to {segment_id!r}, a {checker.term_by_id[segment_id]}; the index holds only shots"
        elif segment_id in indexed_ids:
            yield reference, f"{segment_id!r} is in the index twice"
        indexed_ids.add(segment_id)


class _SegmentChecker:
    """Check a segment tree recursively, and record the structural term of each segment id."""

    def __init__(self, *, requires_full_coverage: bool) -> None:
        self.requires_full_coverage = requires_full_coverage
        self.time_reader = MediaTimeReader("")
        self.term_by_id: dict[str, str] = {}

    def read_span(self, element: Element) -> Span | None:
        """Return the span of `element`, or None if its time is missing or malformed. The schema check reports that."""
        try:
            start, end = self.time_reader.read_interval(next(element.iterchildren("{*}MediaTime"), [])) or (None, None)
        except DescriptionError:
            return None
        return None if start is None or end is None else Span(start, end)

    def check_segment(self, element: Element, term: str, span: Span | None) -> Iterator[ElementError]:
        self.term_by_id[element.get("id", "")] = term
        seen_labels = set()
        for child in element:
            tag = get_local_name(child.tag)
            if tag == "TemporalDecomposition":
                child_label = f"{child.get('criteria')!r} decomposition"
                yield from self._check_decomposition(child, term, span)
            elif tag == "VisualDescriptor":
                child_label = get_descriptor_kind(child)
                yield from self._check_descriptor(child, child_label, term, span)
            elif tag == "MediaLocator" and term != "video":
                child_label = tag
                histograms = decode_inline_media(child, profile.HISTOGRAMS_MEDIA_TYPE) or b""
                if term != "keyframe" or len(histograms) != HISTOGRAMS_BYTE_COUNT:
                    yield child, f"only a keyframe has one, with {HISTOGRAMS_BYTE_COUNT} bytes of histograms"
            else:
                continue
            if child_label in seen_labels:
                yield child, f"a {term} has only one {child_label}"
            seen_labels.add(child_label)
        if term in ("scene", "group") and self.requires_full_coverage and "'shots' decomposition" not in seen_labels:
            yield element, f"a {term} must hold shots"

    def _check_descriptor(self, element: Element, kind: str, term: str, span: Span | None) -> Iterator[ElementError]:
        if kind not in _ALLOWED_DESCRIPTORS_BY_TERM.get(term, ()):
            yield element, f"{kind} does not belong on a {term}"
        elif kind == "CameraMotion":
            for motion_segment in element:
                if span and self.read_span(motion_segment) not in (span, None):
                    yield motion_segment, "its time differs from that of its micro-segment"
        elif kind in ("ScalableColor", "GoFGoPColor"):
            for coefficients in element.iter("{*}Coeff"):
                declared_count = next(coefficients.iterancestors()).get("numOfCoeff", "").strip()
                count = len((coefficients.text or "").split())
                if declared_count != str(count):
                    yield coefficients, f"holds {count} numbers, and numOfCoeff says {declared_count}"

    def _check_decomposition(self, element: Element, term: str, span: Span | None) -> Iterator[ElementError]:
        criteria = element.get("criteria", "")
        if criteria not in profile.DECOMPOSITIONS:
            return
        parent_terms, allowed_terms = profile.DECOMPOSITIONS[criteria]
        if term not in parent_terms:
            yield element, f"{criteria!r} does not belong in a {term}"
        children = list(element.iterchildren("{*}VideoSegment", "{*}AudioSegment"))
        terms = [_get_structural_term(child) for child in children]
        spans = [self.read_span(child) for child in children]
        if span and all(spans):
            is_contiguous = criteria in profile.CONTIGUOUS_CRITERIA
            for flaw in find_coverage_flaws(span, list(filter(None, spans)), in_order=is_contiguous):
                if flaw.kind == "outside":
                    is_allowed = terms[flaw.segment_index] == "lost"
                else:
                    is_declared = element.get(flaw.kind, "").strip() in ("true", "1")
                    is_allowed = is_declared and not (is_contiguous and self.requires_full_coverage)
                if not is_allowed:
                    yield children[flaw.segment_index], flaw.cause
        for child, child_term, child_span in zip(children, terms, spans, strict=True):
            if not child_term and get_local_name(child.tag) == "AudioSegment":  # the schema also serves cues
                yield child, f"a segment in {criteria!r} needs a StructuralUnit"
            elif child_term in allowed_terms:
                yield from self.check_segment(child, child_term, child_span)
            elif child_term:
                allowed_names = ", ".join(sorted(allowed_terms))
                yield child, f"a {child_term} does not belong in {criteria!r}, which holds: {allowed_names}"


def _get_structural_term(segment: Element) -> str:
    unit = next(segment.iterchildren("{*}StructuralUnit"), None)
    return "" if unit is None else unit.get("href", "").removeprefix(profile.STRUCTURAL_TERM_PREFIX)
