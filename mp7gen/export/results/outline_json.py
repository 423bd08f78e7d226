"""Render the table of contents for `mp7gen show --json`."""

import json
from dataclasses import asdict
from fractions import Fraction
from typing import Any
from urllib.parse import unquote

from mp7gen.model import (
    Description,
    Group,
    MicroSegment,
    Shot,
    Span,
    Track,
    baseline,
)
from mp7gen.model.audio_labels import label_audio_segments
from mp7gen.model.chapters import find_person_boundary_ids
from mp7gen.model.loudness import find_loudness
from mp7gen.model.segments import Segment
from mp7gen.timecode import Timecode


def render_outline_json(description: Description) -> bytes:
    """Render `description` as one line of JSON, with times in seconds."""
    timecode = Timecode.of(description.media, description.span.start) if description.media.frame_rate else None
    openings, person_ids = description.get_shot_openings(), find_person_boundary_ids(description)
    is_audio_only, audio_labels = description.media.is_audio_only, label_audio_segments(description)

    def serialize_span(span: Span) -> dict[str, Any]:
        edges = {"start": span.start, "end": span.end_exclusive}
        timecodes = {
            f"{edge}_timecode": timecode and timecode.at(time, is_end=edge == "end") for edge, time in edges.items()
        }
        return edges | timecodes

    def serialize_segment(segment: Segment, **extra_fields: Any) -> dict[str, Any]:
        return {"id": segment.id, **serialize_span(segment.span), "annotations": segment.annotations, **extra_fields}

    def serialize_micro_segment(micro_segment: MicroSegment) -> dict[str, Any]:
        moves = [
            {"motion": move.motion, "share": move.presence / 127, "speed": move.speed} for move in micro_segment.moves
        ]
        return serialize_segment(micro_segment, motions=[move.motion for move in micro_segment.main_moves], moves=moves)

    def serialize_group_or_shot(segment: Group | Shot, level: str = "group") -> dict[str, Any]:
        audio_fields = {"audio": audio_labels.get(segment.id)} if is_audio_only else {}
        if isinstance(segment, Group):
            return serialize_segment(
                segment,
                level=level,
                title=segment.display_title,
                title_by=segment.title_origin,
                title_evidence=segment.title_evidence,
                confidence=baseline.get_boundary_confidence(segment, person_ids),
                set_by=baseline.get_boundary_origin(segment.id, person_ids),
                children=list(map(serialize_group_or_shot, segment.children)),
                **audio_fields,
            )
        return serialize_segment(
            segment,
            level="shot",
            title=segment.title,
            transition=None if is_audio_only else openings[segment.id].kind,
            confidence=baseline.get_boundary_confidence(segment, person_ids),
            set_by=baseline.get_boundary_origin(segment.id, person_ids) if openings[segment.id].kind else None,
            activity=segment.activity and segment.activity.intensity,
            micro_segments=list(map(serialize_micro_segment, segment.micro_segments)),
            keyframes=list(map(serialize_segment, segment.keyframes)),
            **audio_fields,
        )

    def serialize_track(track: Track) -> dict[str, Any]:
        manual_cue_ids = baseline.find_edited_cue_ids(track)
        cues = [
            serialize_segment(
                cue,
                text=cue.text,
                language=cue.language or track.language,
                confidence=cue.confidence,
                **({"speaker": cue.speaker} if cue.speaker else {}),
                **({"text_type": cue.text_type} if cue.text_type else {}),
                set_by=baseline.get_boundary_origin(cue.id, manual_cue_ids),
            )
            for cue in track.cues
        ]
        properties = {"id": track.id, "kind": track.kind, "language": track.language, "tool": track.tool}
        return properties | {"settings": dict(track.settings), "cues": cues}

    loudness = find_loudness(description.tracks)
    document = {
        "video": description.media.uri and unquote(description.media.uri),
        **serialize_span(description.span),
        "tool": description.tool,
        "media": asdict(description.media),
        "metadata": asdict(description.metadata)
        | {
            "creators": [creator._asdict() for creator in description.metadata.creators],
            "fields": [{"name": name, "value": value} for name, value in description.metadata.fields],
        },
        "scenes": [serialize_group_or_shot(scene, "scene") for scene in description.scenes],
        "transitions": [serialize_segment(segment, kind=segment.kind) for segment in description.transitions],
        "stretches": [serialize_segment(segment, kind=segment.kind) for segment in description.stretches],
        "fully_checked": description.fully_checked,
        "loudness": loudness and loudness._asdict(),
        "tracks": list(map(serialize_track, description.tracks)),
        "index": [{"id": cluster.id, "shots": list(cluster.iter_shot_ids())} for cluster in description.index],
    }
    return json.dumps(document, default=Fraction.__float__).encode() + b"\n"
