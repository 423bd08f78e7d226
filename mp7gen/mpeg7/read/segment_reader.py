"""Parse the segments of any MPEG-7 document into `SegmentNode` trees, which mirror the XML's nesting."""

import re
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any

from mp7gen.model import HISTOGRAMS_BYTE_COUNT, CameraMove
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, find_elements, get_local_name, get_text
from mp7gen.mpeg7.read.descriptor_reader import (
    DESCRIPTOR_READERS,
    get_descriptor_kind,
    read_camera_moves,
    read_descriptor,
)
from mp7gen.mpeg7.read.metadata_reader import is_custom_field
from mp7gen.mpeg7.read.time_reader import TIME_POINT_TAGS, MediaTimeReader, TimeInterval

_PROFILE_TERM_BY_URI = {
    profile.STRUCTURAL_TERM_PREFIX + term: term for _, terms in profile.DECOMPOSITIONS.values() for term in terms
}
_SEGMENT_TAGS = frozenset(
    {"VideoSegment", "AudioVisualSegment", "AudioSegment", "Segment", "StillRegion", "EditedVideo"}
    | {"Shot", "CompositionShot", "GlobalTransition", "CompositionTransition"}
)
_TEMPORAL_DECOMPOSITION_TAGS = frozenset(
    {"TemporalDecomposition", "AnalyticEditingTemporalDecomposition", "SegmentDecomposition"}
)
_REGION_DECOMPOSITION_TAGS = frozenset({"SpatialDecomposition", "SpatioTemporalDecomposition"})
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_ANNOTATION_TEXT_TAGS = ("{*}FreeTextAnnotation", "{*}Keyword", "{*}Name")

# Maps other tools' terms, criteria and element names to profile terms. The first match wins.
_TERM_PATTERNS = (
    ("keyframe", r"key[ ._-]?frame|stillregion"),
    ("dissolve", r"dissolve"),
    ("fade", r"\bfade"),
    ("wipe", r"\bwipe"),
    ("gradual", r"transition|gradual"),
    ("microsegment", r"sub[ ._-]?shot|micro[ ._-]?segment|camera[ ._-]?motion"),
    ("shot", r"shot"),
    ("scene", r"scene|chapter|story|stories"),
)


@dataclass(slots=True)
class SegmentNode:
    """A mutable segment as parsed from XML, before it is normalized and converted to the model."""

    id: str | None = None
    term: str | None = None  # a profile term, or the closest one to another tool's term
    start: Fraction | None = None
    end: Fraction | None = None
    confidence: float | None = None
    titles: list[str] = field(default_factory=list)
    abstracts: list[str] = field(default_factory=list)
    annotations: list[str] = field(default_factory=list)
    descriptors: dict[str, Any] = field(default_factory=dict)
    motions: list[tuple[TimeInterval | None, tuple[CameraMove, ...]]] = field(default_factory=list)
    decompositions: list[list[SegmentNode]] = field(default_factory=list)
    element: Element | None = None
    confirmed: bool = False
    criteria: str = ""  # of the decomposition that contains it
    text: str | None = None  # the text of a `VideoText` region
    language: str | None = None  # of `text`, or else of the first annotation
    annotation_confidence: float | None = None  # of the first annotation

    @property
    def is_audio(self) -> bool:
        return self.element is not None and get_local_name(self.element.tag) in ("AudioSegment", "Audio")

    def list_texts(self) -> list[str]:
        return self.titles + self.abstracts + self.annotations

    def iter_nodes(self) -> Iterator[SegmentNode]:
        """Yield this node and all its descendants, in pre-order."""
        yield self
        for decomposition in self.decompositions:
            for child in decomposition:
                yield from child.iter_nodes()


def read_segment(element: Element, time_reader: MediaTimeReader, criteria: str = "") -> SegmentNode:
    """Parse a segment `element` and its descendants. `criteria` is that of the enclosing decomposition."""
    segment = SegmentNode(element.get("id"), element=element, criteria=criteria)
    label, deferred_children, unwrapped_time_elements = "", [], []
    for child in element:
        tag = get_local_name(child.tag)
        if tag == "VisualDescriptor":
            deferred_children.append((get_descriptor_kind(child), child))
        elif tag == "MediaTime":
            segment.start, segment.end = time_reader.read_interval(child) or (None, None)
        elif tag == "StructuralUnit":
            segment.term = _PROFILE_TERM_BY_URI.get(child.get("href", ""))
            if segment.term is None:
                label = " ".join([re.split("[:#/]", child.get("href", ""))[-1], *child.itertext()])
        elif tag in _TEMPORAL_DECOMPOSITION_TAGS or tag == "MediaSourceDecomposition":
            deferred_children.append((tag, child))
        elif tag in TIME_POINT_TAGS or tag in ("MediaDuration", "MediaIncrDuration"):
            unwrapped_time_elements.append(child)
        elif tag == "EvolutionType":
            label = " ".join([child.get("href", ""), *child.itertext()])
        elif tag in ("TemporalMask", "SpatioTemporalLocator"):
            intervals = [interval for mask_element in child if (interval := time_reader.read_interval(mask_element))]
            if intervals:
                segment.start = min(start for start, _ in intervals)
                segment.end = max(end or start for start, end in intervals)
        else:
            _read_child_element(segment, tag, child, deferred_children)
    if unwrapped_time_elements:
        segment.start, segment.end = time_reader.read_interval(unwrapped_time_elements) or (None, None)
    if segment.term is None:
        segment.term = _infer_term(element, label, criteria)
    if segment.start is not None:
        time_reader.start_by_segment[element] = segment.start
    for kind, child in deferred_children:  # their times may be relative to the segment's start
        if kind in _TEMPORAL_DECOMPOSITION_TAGS:
            segment.decompositions.append(_read_decomposition(child, time_reader))
        elif kind == "MediaSourceDecomposition":
            _merge_media_sources(segment, child, time_reader)
        else:
            add_descriptor(segment, kind, child, time_reader)
    return segment


def _read_child_element(
    segment: SegmentNode, tag: str, child: Element, deferred_children: list[tuple[str, Element]]
) -> None:
    """Store the content of `child` in `segment`, or append it to `deferred_children` if it is a descriptor."""
    if tag == "MediaLocator":
        data = decode_inline_media(child, profile.HISTOGRAMS_MEDIA_TYPE)
        if data and len(data) == HISTOGRAMS_BYTE_COUNT:
            segment.descriptors["histograms"] = data
    elif tag == "Header":
        for confidence in child.iterchildren("{*}Confidence"):
            segment.confidence = _parse_confidence(confidence.text)
        segment.confirmed |= any(
            tool.get("href") == profile.INSTRUMENT_URI_PREFIX + "person" for tool in child.iter("{*}Tool")
        )
    elif tag == "Text":
        segment.text, segment.language = get_text(child), child.get(XML_LANG)
    elif tag == "TextAnnotation":
        if not segment.annotations:
            segment.annotation_confidence = _parse_confidence(child.get("confidence"))
            segment.language = next(filter(None, (descendant.get(XML_LANG) for descendant in child.iter())), None)
        segment.annotations += _read_annotation_texts(child)
    elif tag == "CreationInformation":
        titles = sorted(find_elements(child, "Creation/Title"), key=lambda title: title.get("type", "main") != "main")
        segment.titles += filter(None, map(get_text, titles))
        for abstract in find_elements(child, "Creation/Abstract"):
            texts = _read_annotation_texts(abstract)
            segment.abstracts += texts[:1]
            segment.annotations += texts[1:]
    elif tag == "Title":  # ISO does not allow it here, but a manual edit may put it here
        segment.titles += filter(None, [get_text(child)])
    elif tag == "Semantic" or (tag in _REGION_DECOMPOSITION_TAGS and not is_region_track(child)):
        segment.annotations += _read_annotation_texts(child)
    elif tag in DESCRIPTOR_READERS or tag == "CameraMotion":
        deferred_children.append((tag, child))


def add_descriptor(segment: SegmentNode, kind: str, element: Element, time_reader: MediaTimeReader) -> None:
    """Parse a visual descriptor into `segment`. Only the first valid one of a `kind` is kept, except camera motion."""
    if kind == "CameraMotion":
        for motion_segment in element:
            media_time = next(motion_segment.iterchildren("{*}MediaTime"), None)
            interval = None if media_time is None else time_reader.read_interval(media_time)
            segment.motions.append((interval, read_camera_moves(motion_segment)))
    elif kind not in segment.descriptors and (descriptor := read_descriptor(kind, element)) is not None:
        segment.descriptors[kind] = descriptor


def decode_inline_media(locator: Element, media_type: str) -> bytes | None:
    """Return the inline data of `media_type` in a `MediaLocator`, or None if it is absent or not valid Base64."""
    for inline in locator:
        if inline.get("type") == media_type and len(inline):
            try:
                return b64decode("".join((inline[0].text or "").split()), validate=True)
            except ValueError:
                return None
    return None


def _read_annotation_texts(annotation: Element) -> list[str]:
    return list(filter(None, map(get_text, find_text_elements(annotation))))


def find_text_elements(element: Element) -> list[Element]:
    """Return the elements whose text is read as a title or annotation, within `element`, a child of a segment."""
    tag = get_local_name(element.tag)
    if tag == "CreationInformation":
        titles_and_abstracts = find_elements(element, "Creation/Title") + find_elements(element, "Creation/Abstract")
        return [text_element for child in titles_and_abstracts for text_element in find_text_elements(child)]
    if is_custom_field(element):
        return []
    if tag in _REGION_DECOMPOSITION_TAGS:  # such as the slide text that Opencast recognises
        candidates = [] if is_region_track(element) else list(element.iter("{*}Text", *_ANNOTATION_TEXT_TAGS[:2]))
    elif tag in ("Title", "Abstract", "TextAnnotation", "Semantic"):
        candidates = [element, *element.iter(*_ANNOTATION_TEXT_TAGS)]
    else:
        return []
    return [text_element for text_element in candidates if get_text(text_element)]


def is_segment(element: Element) -> bool:
    """Return whether `element` is a segment inside a temporal or media source decomposition."""
    parent = element.getparent()
    parent_tag = "" if parent is None else get_local_name(parent.tag)
    return get_local_name(element.tag) in _SEGMENT_TAGS and (
        parent_tag in _TEMPORAL_DECOMPOSITION_TAGS or parent_tag == "MediaSourceDecomposition"
    )


def is_region_track(decomposition: Element) -> bool:
    """Return whether a region `decomposition` belongs to the whole video and all its regions have times."""
    parent = decomposition.getparent()
    is_video_level = parent is not None and get_local_name(parent.tag) in ("Video", "AudioVisual")
    regions = (child for child in decomposition if get_local_name(child.tag) != "Header")
    return is_video_level and all(next(region.iter("{*}MediaTime"), None) is not None for region in regions)


def _parse_confidence(text: str | None) -> float | None:
    """Return `text` as a number from 0 to 1, or None if it is not one."""
    try:
        confidence = float(text or "")
    except ValueError:
        return None
    return confidence if 0 <= confidence <= 1 else None


def _read_decomposition(element: Element, time_reader: MediaTimeReader) -> list[SegmentNode]:
    criteria = element.get("criteria", "")
    return [
        read_segment(child, time_reader, criteria) for child in element if get_local_name(child.tag) in _SEGMENT_TAGS
    ]


def _merge_media_sources(segment: SegmentNode, element: Element, time_reader: MediaTimeReader) -> None:
    """Merge the video and audio components of a `MediaSourceDecomposition` into `segment`, the video first.

    An audio component that has a time, text and no children stays a separate child, to become a cue.
    """
    audio_cues: list[SegmentNode] = []
    segment.decompositions.append(audio_cues)
    for child in sorted(element, key=lambda child: get_local_name(child.tag) == "AudioSegment"):
        if get_local_name(child.tag) not in _SEGMENT_TAGS:
            continue
        source = read_segment(child, time_reader, element.get("criteria", ""))
        if source.is_audio and source.start is not None and source.list_texts() and not any(source.decompositions):
            audio_cues.append(source)
            continue
        if segment.start is None:
            segment.start, segment.end = source.start, source.end
        segment.annotations += source.list_texts()
        segment.descriptors = source.descriptors | segment.descriptors
        segment.motions += source.motions
        segment.decompositions += source.decompositions


def _infer_term(element: Element, label: str, criteria: str) -> str | None:
    """Infer the profile term of another tool's segment from its `label`, tag, `criteria` or id."""
    identifier = element.get("id", "")
    if re.search(r"_N?RKF(_\d+)?$", identifier):  # TRECVID's keyframe ids
        return "keyframe"
    # check only the label: as `criteria`, "cut" denotes a list of shots
    if re.search(r"\b(hard)?cut\b", label, re.IGNORECASE):
        return "cut"
    for text in (label, get_local_name(element.tag), criteria, identifier.rstrip("0123456789_-.")):
        if term := _match_term(text[:200]):
            return term
    return None


@lru_cache(maxsize=256)
def _match_term(text: str) -> str | None:
    return next((term for term, pattern in _TERM_PATTERNS if re.search(pattern, text, re.IGNORECASE)), None)
