"""Read tracks, the lists of timed text that are parallel to the shots, from any MPEG-7 document."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mp7gen.model import Cue, Span, TextType, Track, TrackKind
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, find_element, find_elements, get_local_name, get_text
from mp7gen.mpeg7.read.hierarchy_builder import HierarchyBuilder, get_node_span
from mp7gen.mpeg7.read.segment_reader import SegmentNode, is_region_track, read_segment
from mp7gen.mpeg7.read.time_reader import MediaTimeReader
from mp7gen.mpeg7.word_settings import WORDS_INSTRUMENT_KIND, apply_word_settings


def extract_audio_lists(segment: SegmentNode) -> list[list[SegmentNode]]:
    """Remove the audio segments at any depth from `segment`, and return them as one list per `criteria`."""
    nodes_by_criteria: dict[str, list[SegmentNode]] = {}
    for node in segment.iter_nodes():
        for decomposition in node.decompositions:
            for audio_node in (child for child in decomposition if child.is_audio):
                nodes_by_criteria.setdefault(audio_node.criteria, []).extend(audio_node.iter_nodes())
            decomposition[:] = [child for child in decomposition if not child.is_audio]
    return list(nodes_by_criteria.values())


def read_region_and_audio_lists(
    root: Element, content: Element | None, time_reader: MediaTimeReader
) -> Iterator[list[SegmentNode]]:
    """Yield the video's lists of timed regions, and the segment lists of any separate `Audio` content."""
    for decomposition in find_elements(content, "SpatioTemporalDecomposition"):
        if is_region_track(decomposition):
            criteria = decomposition.get("criteria", "")
            yield [
                read_segment(region, time_reader, criteria)
                for region in decomposition
                if get_local_name(region.tag) != "Header"
            ]
    for audio in find_elements(root, "Description/MultimediaContent/Audio"):
        if audio is not content:
            yield from extract_audio_lists(read_segment(audio, time_reader))


def read_tracks(
    root: Element,
    cue_lists: list[list[SegmentNode]],
    hierarchy: HierarchyBuilder,
    tool: str | None,
    embeddings: bytes | None,
) -> tuple[Track, ...]:
    """Build tracks from `cue_lists`: first those that `Instrument` elements declare, in that order, then the others."""
    declared_tracks = {track.id: track for track in _read_declared_tracks(root)}
    embedding_tracks = (track for track in declared_tracks.values() if TRACK_KIND_SPECS[track.kind].has_embeddings)
    if embeddings and (embedding_track := next(embedding_tracks, None)):
        declared_tracks[embedding_track.id] = replace(embedding_track, vectors=embeddings)
    track_by_id = dict(declared_tracks)
    for nodes in cue_lists:
        nodes = [node for node in nodes if node.start is not None and _list_cue_texts(node)]
        if not nodes:
            continue
        decomposition = None if nodes[0].element is None else nodes[0].element.getparent()
        track = declared_tracks.pop("" if decomposition is None else decomposition.get("id", ""), None)
        if track is None:
            kind, language = _infer_track_kind(nodes[0]), _validate_language_tag(nodes[0].language)
            track_id = hierarchy.allocate_id(None if decomposition is None else decomposition.get("id"), kind)
            track = Track(track_id, kind, language=language, tool=None if profile.is_mp7gen_tool(tool) else tool)
        track_by_id[track.id] = replace(track, cues=_build_cues(nodes, track, hierarchy))
    return tuple(track_by_id.values())


def _list_cue_texts(node: SegmentNode) -> list[str]:
    """Return the cue's text, then its annotations. An audio class is stored as a structural term."""
    text = node.term if node.term in profile.AUDIO_CLASS_TERMS else node.text
    return [text, *node.list_texts()] if text else node.list_texts()


def _read_declared_tracks(root: Element) -> Iterator[Track]:
    """Yield a track without cues for each `Instrument` element that declares one."""
    for instrument in find_elements(root, "DescriptionMetadata/Instrument"):
        kind, settings = get_instrument_kind(instrument), dict(read_instrument_settings(instrument))
        if kind in tuple(TrackKind) and (track_id := settings.pop("track", None)):
            language = _validate_language_tag(settings.pop("language", None))
            digests = settings.pop("digests", "").split()
            tool = get_text(find_element(instrument, "Tool/Name"))
            yield Track(track_id, TrackKind(kind), (), language, tool, tuple(settings.items()), tuple(digests))


def get_instrument_kind(instrument: Element) -> str:
    """Return "person", "baseline" or a track kind for one of mp7gen's `Instrument` elements, and "" for any other."""
    tool = find_element(instrument, "Tool")
    unexpected_prefix, _, instrument_kind = ("" if tool is None else tool.get("href", "")).partition(
        profile.INSTRUMENT_URI_PREFIX
    )
    return "" if unexpected_prefix else instrument_kind


def read_instrument_settings(instrument: Element | None) -> tuple[tuple[str, str], ...]:
    return tuple(
        (setting.get("name", ""), setting.get("value", "")) for setting in find_elements(instrument, "Setting")
    )


def _validate_language_tag(tag: str | None) -> str | None:
    return tag if tag and profile.LANGUAGE_TAG_PATTERN.fullmatch(tag) else None


def _infer_track_kind(node: SegmentNode) -> TrackKind:
    """Guess the kind of another tool's track from its `criteria`, or else from the type of its first cue, `node`."""
    if node.term in profile.AUDIO_CLASS_TERMS:
        return TrackKind.AUDIO
    for kind in TrackKind:  # in this order, so that "spoken subtitles" are subtitles
        pattern = TRACK_KIND_SPECS[kind].criteria_pattern
        if pattern and re.search(pattern, node.criteria, re.IGNORECASE):
            return kind
    if node.text:
        return TrackKind.WRITING
    return TrackKind.SPEECH if node.is_audio else TrackKind.NOTES


def _build_cues(nodes: list[SegmentNode], track: Track, hierarchy: HierarchyBuilder) -> tuple[Cue, ...]:
    nodes = sorted(nodes, key=lambda node: get_node_span(node).start)
    cues = []
    for node, next_node in zip(nodes, [*nodes[1:], nodes[-1]], strict=True):
        span = get_node_span(node)
        if node.end is None:  # extend it to the start of the next cue
            span = Span(span.start, get_node_span(next_node).start)
        texts = _list_cue_texts(node)
        speaker = _read_speaker(node) if len(texts) > 1 else None
        if speaker in texts:  # Remove the last occurrence, because the cue's text may equal the speaker's name.
            del texts[max(index for index, text in enumerate(texts) if text == speaker)]
        text, *annotations = texts
        confidence = node.confidence if node.annotation_confidence is None else node.annotation_confidence
        language = None if node.language == track.language else _validate_language_tag(node.language)
        cue_id = hierarchy.assign_segment_id(node, f"{track.id}.cue")
        cue = Cue(
            cue_id, span, text, confidence, tuple(annotations), language, speaker, text_type=_read_text_type(node)
        )
        if track.kind is TrackKind.SUBJECTS:
            term = find_element(node.element, "TextAnnotation/StructuredAnnotation/WhatObject")
            cue = replace(cue, term_uri=None if term is None else term.get("href"))
        for instrument in find_elements(node.element, "Header/Instrument"):
            if get_instrument_kind(instrument) == WORDS_INSTRUMENT_KIND:
                cue = apply_word_settings(cue, read_instrument_settings(instrument))
        cues.append(cue)
    return tuple(cues)


def _read_text_type(node: SegmentNode) -> TextType | None:
    """Return None for another tool's term, which is then preserved as an unknown attribute."""
    value = "" if node.element is None else node.element.get("textType", "").strip()
    return TextType(value) if value in TextType else None


def _read_speaker(node: SegmentNode) -> str | None:
    return get_text(find_element(node.element, "TextAnnotation[@type='speaker']/StructuredAnnotation/Who/Name"))
