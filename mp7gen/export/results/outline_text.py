"""Render the table of contents for `mp7gen show` as a text tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from urllib.parse import unquote

from mp7gen.export.export_items import format_camera_moves, sanitize_line
from mp7gen.fields import join_field_values
from mp7gen.model import (
    Description,
    Group,
    Keyframe,
    MicroSegment,
    Shot,
    Span,
    Stretch,
    TextType,
    Track,
    Transition,
    baseline,
)
from mp7gen.model.audio_labels import get_level_noun, label_audio_segments
from mp7gen.model.audio_selection import format_channel
from mp7gen.model.audio_summary import format_channel_role
from mp7gen.model.chapters import find_person_boundary_ids
from mp7gen.model.cue_text import format_text_with_speaker
from mp7gen.model.loudness import find_loudness
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.mpeg7.profile import is_mp7gen_tool
from mp7gen.timecode import Timecode, format_clock_time, format_frame_rate, has_frames

_TreeSegment = Group | Shot | MicroSegment | Keyframe
_OutlineRow = tuple[str, Span, str]  # label with its tree prefix, time span, details
_MAX_LABEL_WIDTH = 40


def render_outline_text(description: Description) -> bytes:
    """Render `description` as a text tree, with source timecodes, or clock times if the frame rate is unknown."""
    timecode = Timecode.of(description.media, description.span.start) if has_frames(description.media) else None

    def format_time(time: Fraction, *, is_end: bool = False) -> str:
        return timecode.at(time, is_end=is_end) if timecode else format_clock_time(time)

    tree_rows = list(_TreeFormatter(description).iter_rows(description.scenes, "", is_top_level=True))
    opening_transition_ids = {
        opening.transition.id for opening in description.get_shot_openings().values() if opening.transition
    }
    other_segments: list[Transition | Stretch] = [
        segment for segment in description.transitions if segment.id not in opening_transition_ids
    ]
    other_segments += description.stretches
    other_rows = [
        (segment.kind.value, segment.span, _format_details(None, segment.annotations)) for segment in other_segments
    ]
    track_rows = [list(_iter_cue_rows(track)) for track in description.tracks]
    label_width = min(
        max((len(row[0]) for row in chain(tree_rows, other_rows, *track_rows)), default=0), _MAX_LABEL_WIDTH
    )
    lines = list(map(sanitize_line, _iter_header_lines(description)))
    for block in filter(None, (tree_rows, sorted(other_rows, key=lambda row: row[1]), *track_rows)):
        lines.append("")
        for label, span, details in block:
            times = (
                f"{format_time(span.start)}  {format_time(span.end_exclusive, is_end=True)}  "
                f"{float(span.duration):7.2f} s"
            )
            lines.append(f"{label:{label_width}}  {times}  {sanitize_line(details)}".rstrip())
    return "\n".join([*lines, ""]).encode()


def _iter_cue_rows(track: Track) -> Iterator[_OutlineRow]:
    manual_cue_ids = baseline.find_edited_cue_ids(track)
    for cue in track.cues:
        confidence = _format_confidence(cue.confidence, cue.id in manual_cue_ids)
        text = f"[sign] {cue.text}" if cue.text_type is TextType.SCENE else format_text_with_speaker(cue)
        yield cue.id, cue.span, _format_details(text, cue.annotations, confidence)


def _format_confidence(confidence: float | None, is_manual: bool) -> str:
    return "(person)" if is_manual else "" if confidence is None else f"({confidence:.2f})"


def _iter_header_lines(description: Description) -> Iterator[str]:
    media, metadata = description.media, description.metadata
    yield " - ".join(filter(None, (metadata.title, media.uri and unquote(media.uri)))) or "(no title or file name)"
    properties = (
        format_clock_time(description.span.duration),
        media.width and media.height and f"{media.width}x{media.height}",
        media.is_audio_only and "audio only",
        media.frame_rate
        and has_frames(media)
        and f"{format_frame_rate(media.frame_rate)} fps{' (assumed)' * media.rate_assumed}",
        media.files and _format_count(media.files, "file"),
        media.interlaced and "interlaced",
        media.codec,
        media.reel and f"reel {media.reel}",
        media.start_timecode and f"timecode from {media.start_timecode}",
        media.timecode_jumps and _format_count(len(media.timecode_jumps), "jump"),
    )
    yield ", ".join(str(value) for value in properties if value)
    for name, text in join_field_values(replace(metadata, title=None, summary=None, uri=None)).items():
        yield f"{name[0].upper()}{name[1:]}: {text}"
    yield from filter(None, (metadata.uri, metadata.summary, "; ".join(metadata.annotations)))
    shot_count = len(description.shots)
    counts = (
        [
            _format_count(len(description.scenes), get_level_noun(media, "scene")),
            _format_count(shot_count, get_level_noun(media, "shot")),
        ]
        if shot_count
        else ["No shots are described"]
    )
    if description.transitions:
        counts.append(_format_count(len(description.transitions), "gradual transition"))
    if description.index:
        counts.append(_format_count(len(description.index), "cluster") + " in the index")
    yield ", ".join(counts)
    for audio_stream in media.sound:
        audio_properties = (
            audio_stream.codec,
            audio_stream.channels and _format_count(audio_stream.channels, "channel"),
            audio_stream.sample_rate and f"{audio_stream.sample_rate} Hz",
            audio_stream.language,
            audio_stream.file,
        )
        yield f"Sound: {', '.join(str(value) for value in audio_properties if value)}"
        for channel_index, channel in enumerate(audio_stream.roles):
            yield f"Channel {format_channel(audio_stream.stream, channel_index)} is {format_channel_role(channel)}"
    if loudness := find_loudness(description.tracks):
        yield "EBU R 128: " + ", ".join(map(" ".join, loudness.list_measures()))
    for track in description.tracks:
        provenance = track.language, track.source, track.model, track.tool, track.problem
        count_text = _format_count(len(track.cues), TRACK_KIND_SPECS[track.kind].cue_noun)
        yield f"{track.kind.title()}: " + ", ".join(
            [*["vectors"] * bool(track.vectors), count_text, *filter(None, provenance)]
        )
    if is_mp7gen_tool(description.tool) and not description.fully_checked:
        yield "Not fully checked: frames were skipped, and damage within them is not listed"
    if lost_spans := description.lost:
        lost_seconds = float(sum(span.duration for span in lost_spans))
        yield (
            f"Incomplete: {lost_seconds:.2f} s of {'audio' if media.is_audio_only else 'pictures'} could not be read, "
            f"in {_format_count(len(lost_spans), 'place')}"
        )


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _format_title_source(scene: Group) -> str:
    """Return the mark that follows a derived title, such as `(machine: speech)`, or "" for any other title."""
    if scene.title_origin == "machine":
        return f"(machine: {scene.title_evidence})"
    return "(chapter)" if scene.title_evidence else ""


def _format_details(title: str | None, annotations: Sequence[str], *prefixes: str) -> str:
    """Join `prefixes`, the quoted `title` and the bracketed `annotations`, omitting empty values."""
    return "  ".join(filter(None, (*prefixes, title and f'"{title}"', *(f"[{text}]" for text in annotations))))


class _TreeFormatter:
    """Formats scenes and their descendants as the rows of a text tree."""

    def __init__(self, description: Description) -> None:
        self.openings = description.get_shot_openings()
        self.person_ids = find_person_boundary_ids(description)
        self.is_audio_only, self.audio_labels = description.media.is_audio_only, label_audio_segments(description)

    def iter_rows(
        self, segments: Sequence[_TreeSegment], indent: str, *, is_top_level: bool = False
    ) -> Iterator[_OutlineRow]:
        for position, segment in enumerate(segments, 1):
            if is_top_level:
                connector, child_indent = "", ""
            else:
                connector, child_indent = ("└─ ", "   ") if position == len(segments) else ("├─ ", "│  ")
            label, details, children = self._format_segment(segment)
            yield indent + connector + label, segment.span, details
            yield from self.iter_rows(children, indent + child_indent)

    def _format_segment(self, segment: _TreeSegment) -> tuple[str, str, Sequence[_TreeSegment]]:
        """Return the label, details and children of `segment`."""
        if isinstance(segment, Group):
            origin = _format_confidence(segment.confidence, segment.id in self.person_ids)
            label = self.audio_labels.get(segment.id, "")
            details = _format_details(segment.display_title, (), label, origin), _format_title_source(segment)
            return (
                segment.id,
                _format_details(None, segment.annotations, " ".join(filter(None, details))),
                segment.children,
            )
        if isinstance(segment, MicroSegment):
            return format_camera_moves(segment) or "(nothing tracked)", _format_details(None, segment.annotations), ()
        if isinstance(segment, Keyframe):
            return "keyframe", _format_details(None, segment.annotations), ()
        opening: str = self.openings[segment.id].kind or ""
        if self.is_audio_only:
            opening = self.audio_labels.get(segment.id, "")
        if transition := self.openings[segment.id].transition:
            opening = _format_details(
                None, transition.annotations, f"{transition.kind} {float(transition.span.duration):.2f} s"
            )
        opening = f"{opening} {_format_confidence(segment.confidence, segment.id in self.person_ids)}".strip()
        micro_segments, camera = list(segment.micro_segments), ""
        if len(micro_segments) == 1 and not micro_segments[0].annotations:
            camera = format_camera_moves(micro_segments.pop())
        children: list[_TreeSegment] = [
            *micro_segments,
            *(keyframe for keyframe in segment.keyframes if keyframe.annotations),
        ]
        return segment.id, _format_details(segment.title, segment.annotations, opening, camera), children
