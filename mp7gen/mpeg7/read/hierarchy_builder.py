"""Convert parsed segment nodes to the model's scenes, shots, micro-segments, keyframes, transitions and stretches."""

import re
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from mp7gen.model import (
    Group,
    Keyframe,
    MicroSegment,
    Shot,
    Span,
    Stretch,
    StretchKind,
    Transition,
    TransitionKind,
)
from mp7gen.mpeg7.profile import STRETCH_TERMS, TRANSITION_TERMS, VIDEO_ID
from mp7gen.mpeg7.read.segment_reader import SegmentNode
from mp7gen.mpeg7.title_record import match_derived_title, read_title_settings

_XML_ID_PATTERN = re.compile(r"[A-Za-z_À-ÖØ-öø-ÿ][A-Za-z0-9_.À-ÖØ-öø-ÿ-]*")
KEYFRAME_DESCRIPTORS = ("ScalableColor", "ColorLayout", "EdgeHistogram", "DominantColor", "histograms")
_ZERO = Fraction(0)


class HierarchyBuilder:
    """Build the model's tree and assign unique ids.

    The nodes must nest as the profile requires. Call `normalize_segments` first on any that do not.
    """

    def __init__(self, video: SegmentNode) -> None:
        self.video = video
        self.document_ids: set[str | None] | None = None
        self.used_ids = {VIDEO_ID}
        self.counter_by_prefix: Counter[str] = Counter()
        self.shot_ids: set[str] = set()
        self.scenes: list[Group] = []
        self.transitions: list[Transition] = []
        self.stretches: list[Stretch] = []
        for decomposition in video.decompositions:
            for segment in decomposition:
                term = segment.term or ""
                if term in TRANSITION_TERMS:
                    segment_id = self.assign_segment_id(segment, "transition")
                    self.transitions.append(
                        Transition(segment_id, get_node_span(segment), TransitionKind(term), _get_annotations(segment))
                    )
                elif term in STRETCH_TERMS:
                    segment_id = self.assign_segment_id(segment, "stretch")
                    self.stretches.append(
                        Stretch(segment_id, get_node_span(segment), StretchKind(term), _get_annotations(segment))
                    )
                else:
                    self.scenes.append(self._build_group(segment, "scene"))

    def allocate_id(self, preferred_id: str | None, id_prefix: str) -> str:
        """Reserve and return `preferred_id` if it is valid and unused, or else a new id with `id_prefix`."""
        allocated_id = preferred_id
        if allocated_id is None or allocated_id in self.used_ids or not _XML_ID_PATTERN.fullmatch(allocated_id):
            if self.document_ids is None:
                self.document_ids = {segment.id for segment in self.video.iter_nodes()}
            while (
                allocated_id is None
                or allocated_id == preferred_id
                or allocated_id in self.used_ids
                or allocated_id in self.document_ids
            ):
                self.counter_by_prefix[id_prefix] += 1
                allocated_id = f"{id_prefix}-{self.counter_by_prefix[id_prefix]}"
        self.used_ids.add(allocated_id)
        return allocated_id

    def assign_segment_id(self, segment: SegmentNode, id_prefix: str) -> str:
        """Allocate an id for `segment`, set it on the segment's XML element too, and return it."""
        segment_id = self.allocate_id(segment.id, id_prefix)
        if segment_id != segment.id and segment.element is not None:
            segment.element.set("id", segment_id)
        return segment_id

    def _build_group(self, segment: SegmentNode, id_prefix: str) -> Group:
        segment_id = self.assign_segment_id(segment, id_prefix)
        children = [
            self._build_shot(child) if child.term == "shot" else self._build_group(child, "group")
            for decomposition in segment.decompositions
            for child in decomposition
        ]
        title, annotations = _split_title_and_annotations(segment)
        group = Group(
            segment_id,
            get_node_span(segment),
            tuple(children),
            title,
            annotations,
            segment.confirmed,
            confidence=segment.confidence,
        )
        return _apply_title_record(group, segment)

    def _build_shot(self, segment: SegmentNode) -> Shot:
        shot_id = self.assign_segment_id(segment, "shot")
        self.shot_ids.add(shot_id)
        micro_segments, keyframes = [], []
        for decomposition in segment.decompositions:
            for child in decomposition:
                if child.term == "keyframe":
                    keyframe_id = self.assign_segment_id(child, f"{shot_id}.key")
                    descriptors = map(child.descriptors.get, KEYFRAME_DESCRIPTORS)
                    keyframes.append(Keyframe(keyframe_id, get_node_span(child), *descriptors, _get_annotations(child)))  # type: ignore[call-arg,arg-type]
                else:
                    moves = child.motions[0][1] if child.motions else ()
                    micro_segment_id = self.assign_segment_id(child, f"{shot_id}.micro")
                    micro_segment = MicroSegment(micro_segment_id, get_node_span(child), moves, _get_annotations(child))
                    micro_segments.append(micro_segment)
        title, annotations = _split_title_and_annotations(segment)
        return Shot(
            id=shot_id,
            span=get_node_span(segment),
            confidence=segment.confidence,
            colour=segment.descriptors.get("GoFGoPColor"),
            activity=segment.descriptors.get("MotionActivity"),
            micro_segments=tuple(micro_segments),
            keyframes=tuple(keyframes),
            title=title,
            annotations=annotations,
            confirmed=segment.confirmed,
        )


def get_node_span(segment: SegmentNode) -> Span:
    """Return the span of `segment`. A missing start is zero, and a missing end equals the start."""
    start = _ZERO if segment.start is None else segment.start
    return Span(start, start if segment.end is None else segment.end)


def _apply_title_record(group: Group, segment: SegmentNode) -> Group:
    """Return `group` with the title that the `title` record of `segment` describes moved to `derived_title`.

    Any other title is a person's. A record without a title means that a person deleted it.
    """
    if segment.element is None or read_title_settings(segment.element) is None:
        return group
    derived_title_by_text = {text: match_derived_title(segment.element, text) for text in segment.titles}
    manual_titles = [text for text in segment.titles if not derived_title_by_text[text]]
    title, annotations = _split_title_and_annotations(replace(segment, titles=manual_titles))
    derived_title = None if title else next(iter(derived_title_by_text.values()), None)
    return replace(
        group, title=title, annotations=annotations, derived_title=derived_title, is_title_deleted=not segment.titles
    )


def _get_annotations(segment: SegmentNode) -> tuple[str, ...]:
    return tuple(segment.list_texts())


def _split_title_and_annotations(segment: SegmentNode) -> tuple[str | None, tuple[str, ...]]:
    texts = _get_annotations(segment)
    return (texts[0], texts[1:]) if segment.titles else (None, texts)
