"""Render a timeline as OpenTimelineIO (OTIO) JSON: a video track if there is video, and one track per audio stream.

The keys, their order and the indentation are those that OpenTimelineIO 0.18 writes.
"""

import json
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from mp7gen.editing.importers.row_revision import encode_row_revision
from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.export.export_items import get_media_file_name, sanitize_line
from mp7gen.export.formats.description_timeline import build_timeline_clips, get_timeline_name
from mp7gen.export.formats.edl import sanitize_reel_name
from mp7gen.export.formats.timeline_events import Clip, Marker, TimelineEvent, build_timeline_events
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.model import Media
from mp7gen.timecode import Timecode

type _JsonObject = dict[str, Any]

# Splits the URL of an image sequence's first file into directory, name prefix, frame number and suffix.
_SEQUENCE_URL_PATTERN = re.compile(r"(.*/|)((?:%..|[^/%])*?)(\d+)(\D*\.\w+)")


def render_otio(
    clips: Iterable[Clip], *, name: str, rate: Fraction | None = None, at_source_timecode: bool = False
) -> bytes:
    """Render `clips` as OTIO JSON. See `build_timeline_events` for `rate` and `at_source_timecode`."""
    events, record_timecode = build_timeline_events(clips, rate, for_edl=False, at_source_timecode=at_source_timecode)
    audio_track_count = max((_count_audio_streams(event.clip.media) for event in events), default=0)
    first_track_index = 1 if events and all(event.clip.media.is_audio_only for event in events) else 0
    track_indices = range(first_track_index, 1 + audio_track_count)
    tracks = [_build_track(events, record_timecode, track_index) for track_index in track_indices]
    timeline = _build_object("Timeline.1", sanitize_line(name)) | {
        "global_start_time": _build_time(record_timecode.first_frame_number, record_timecode.rate),
        "tracks": _build_item("Stack.1", "tracks") | {"children": tracks},
    }
    return f"{json.dumps(timeline, indent=1, ensure_ascii=False)}\n".encode()


def _render_description(request: ExportRequest) -> bytes:
    clips = build_timeline_clips(request)
    return render_otio(clips, name=get_timeline_name(request), rate=request.options.rate, at_source_timecode=True)


def _count_audio_streams(media: Media) -> int:
    return len(media.sound) or int(media.has_audio)


def _build_time(frame: int, rate: Fraction) -> _JsonObject:
    return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(rate), "value": float(frame)}


def _build_range(start_frame: int, frame_count: int, rate: Fraction) -> _JsonObject:
    return {
        "OTIO_SCHEMA": "TimeRange.1",
        "duration": _build_time(frame_count, rate),
        "start_time": _build_time(start_frame, rate),
    }


def _build_object(schema: str, name: str) -> _JsonObject:
    return {"OTIO_SCHEMA": schema, "metadata": {}, "name": name}


def _build_item(schema: str, name: str, source_range: _JsonObject | None = None) -> _JsonObject:
    """Return the fields that stacks, tracks, clips and gaps have in common."""
    item_fields: dict[str, object] = {
        "source_range": source_range,
        "effects": [],
        "markers": [],
        "enabled": True,
        "color": None,
    }
    return _build_object(schema, name) | item_fields


def _build_gap(frame_count: int, rate: Fraction) -> _JsonObject:
    return _build_item("Gap.1", "", _build_range(0, frame_count, rate))


def _build_track(events: Sequence[TimelineEvent], record_timecode: Timecode, track_index: int) -> _JsonObject:
    """Return the video track if `track_index` is 0, and otherwise the track of that audio stream, counted from 1."""
    is_video = track_index == 0
    children = []
    next_record_frame = record_timecode.first_frame_number
    for event in events:
        if event.record_start_frame > next_record_frame:
            children.append(_build_gap(event.record_start_frame - next_record_frame, record_timecode.rate))
        next_record_frame = event.record_start_frame + event.frame_count
        first_track_index = int(event.clip.media.is_audio_only)
        if not first_track_index <= track_index <= _count_audio_streams(event.clip.media):
            children.append(_build_gap(event.frame_count, event.source_timecode.rate))
        else:
            children.append(_build_clip(event, is_main=track_index == first_track_index))
    name, kind = ("Video", "Video") if is_video else (f"Audio {track_index}", "Audio")
    return _build_item("Track.1", name) | {"children": children, "kind": kind}


def _build_clip(event: TimelineEvent, *, is_main: bool) -> _JsonObject:
    """Return the clip for `event`. Only the main one, on its first track, has markers and mp7gen's own metadata."""
    clip, timecode = event.clip, event.source_timecode
    source_range = _build_range(event.source_start_frame, event.frame_count, timecode.rate)
    otio_clip = _build_item("Clip.2", sanitize_line(clip.name), source_range)
    if clip.media.reel:
        otio_clip["metadata"]["cmx_3600"] = {"reel": sanitize_reel_name(clip.media.reel)}
    if is_main:
        otio_clip["metadata"]["mp7gen"] = _build_clip_metadata(clip, timecode)
        otio_clip["markers"] = [_build_marker(marker, timecode) for marker in clip.markers]
    return otio_clip | {
        "media_references": {"DEFAULT_MEDIA": _build_media_reference(event)},
        "active_media_reference_key": "DEFAULT_MEDIA",
    }


def _build_clip_metadata(clip: Clip, timecode: Timecode) -> _JsonObject:
    end = max(clip.span.end_exclusive, clip.span.start + 1 / timecode.rate)
    return {
        "drop_frame": timecode.drop_frame,
        "note": sanitize_line(clip.note),
        **({"reel": sanitize_line(clip.media.reel)} if clip.media.reel else {}),
        **({"revision": encode_row_revision(clip.revision)} if clip.revision else {}),
        "timecode_in": timecode.at(clip.span.start),
        "timecode_out": timecode.at(end, is_end=True),
    }


def _build_marker(marker: Marker, timecode: Timecode) -> _JsonObject:
    start_frame = timecode.to_frame_number(marker.span.start)
    frame_count = timecode.to_frame_number(marker.span.end_exclusive) - start_frame
    return _build_object("Marker.2", sanitize_line(marker.name)) | {
        "color": "RED",
        "marked_range": _build_range(start_frame, frame_count, timecode.rate),
        "comment": sanitize_line(marker.note),
    }


def _build_media_reference(event: TimelineEvent) -> _JsonObject:
    clip, timecode = event.clip, event.source_timecode
    schema, location_fields = _build_location_fields(clip.url, clip.media)
    video_end_frame = timecode.to_frame_number(clip.video_span.end_exclusive)
    frame_count = max(video_end_frame, event.source_start_frame + event.frame_count) - timecode.first_frame_number
    return _build_object(schema, get_media_file_name(clip.media) or "") | {
        "available_range": _build_range(timecode.first_frame_number, frame_count, timecode.rate),
        "available_image_bounds": None,
        **location_fields,
    }


def _build_location_fields(url: str | None, media: Media) -> tuple[str, _JsonObject]:
    """Return the schema of the media reference for `url`, and the fields that are specific to that schema."""
    if not url:
        return "MissingReference.1", {}
    if media.container == "image2" and media.frame_rate and (sequence_match := _SEQUENCE_URL_PATTERN.fullmatch(url)):
        directory_url, prefix, frame_digits, suffix = sequence_match.groups()
        return "ImageSequenceReference.1", {
            "target_url_base": directory_url,
            "name_prefix": prefix,
            "name_suffix": suffix,
            "start_frame": int(frame_digits),
            "frame_step": 1,
            "rate": float(media.frame_rate),
            "frame_zero_padding": len(frame_digits),
            "missing_frame_policy": "error",
        }
    return "ExternalReference.1", {"target_url": url}


FORMAT = ExportFormat(
    name="otio",
    label="Timeline (OTIO)",
    suffix=".otio",
    file_type=OutputType("an OpenTimelineIO file"),
    render=_render_description,
    is_working_format=True,
    option_names=("level", "rate"),
)
