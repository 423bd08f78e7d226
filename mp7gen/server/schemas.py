"""The response types of the JSON API, from which `/api/openapi.json` is generated.

Field names are JSON keys. Times are in seconds, and ends are exclusive.
"""

from dataclasses import dataclass
from typing import Any, Self

from mp7gen.export.results import match_output
from mp7gen.export.results.hit_output import build_hit_row
from mp7gen.fields import join_field_values
from mp7gen.identify.results import Match
from mp7gen.model import Description, Group, Shot
from mp7gen.model.baseline import get_boundary_confidence, get_boundary_origin
from mp7gen.model.chapters import find_person_boundary_ids
from mp7gen.model.segments import select_central_time
from mp7gen.server.linked_thumbnails import build_frame_url
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.video_listing import VideoState
from mp7gen.store.search.search_results import Hit
from mp7gen.web.cards import format_video_time, list_camera_motions
from mp7gen.web.transcript_view import build_transcripts


@dataclass(frozen=True)
class VideoListItem:
    """One stored video. `video` is its key in the API, and `record` is its catalogue metadata."""

    video: str
    title: str
    file: str
    record: dict[str, str]
    seconds: float
    shots: int
    scenes: int
    doubtful: int
    states: list[VideoState]
    revision: str
    picture: str
    page: str

    @classmethod
    def from_summary(cls, summary: ServedSummary, states: list[VideoState]) -> Self:
        return cls(
            video=summary.key,
            title=summary.title,
            file=summary.file_name,
            record=join_field_values(summary.row.metadata),
            seconds=float(summary.row.span.duration),
            shots=summary.shot_count,
            scenes=summary.scene_count,
            doubtful=summary.low_confidence_count,
            states=states,
            revision=summary.revision,
            picture=build_frame_url(summary, summary.cover_seconds, summary.row.span),
            page=summary.page_url,
        )


@dataclass(frozen=True)
class VideoListResponse:
    """One page of `videos`. `total` counts the videos on all pages, and `problems` lists the catalog's errors."""

    videos: list[VideoListItem]
    total: int
    problems: list[str]


@dataclass(frozen=True)
class SegmentDetails:
    """A scene or a shot."""

    id: str
    start: float
    end: float
    timecode: str
    title: str | None
    title_by: str | None  # "person", "chapter" or "machine"
    notes: tuple[str, ...]
    set_by: str


@dataclass(frozen=True)
class ShotDetails(SegmentDetails):
    """A shot, with the id of its scene, its opening transition and its camera motions."""

    scene: str
    transition: str | None
    confidence: float | None
    motions: tuple[str, ...]


@dataclass(frozen=True)
class CueDetails:
    """One cue. `machine` is the model that recognised its text, or null if a person wrote or corrected it."""

    id: str
    start: float
    end: float
    text: str
    machine: str | None
    speaker: str | None


@dataclass(frozen=True)
class TrackDetails:
    """One track, with its cues as `lines`."""

    kind: str
    name: str
    lines: list[CueDetails]
    id: str


@dataclass(frozen=True)
class VideoDetails:
    """The metadata, scenes, shots, tracks and stretches of one video, at `revision`."""

    video: str
    revision: str
    title: str | None
    notes: tuple[str, ...]
    record: dict[str, str]
    start: float
    end: float
    frame_rate: float | None
    scenes: list[SegmentDetails]
    shots: list[ShotDetails]
    tracks: list[TrackDetails]
    stretches: list[tuple[str, float, float]]

    @classmethod
    def from_description(cls, key: str, description: Description, revision: str) -> Self:
        person_ids = find_person_boundary_ids(description)
        opening_by_shot_id = description.get_shot_openings()

        def build_segment_details(segment: Group | Shot) -> SegmentDetails:
            return SegmentDetails(
                id=segment.id,
                start=float(segment.span.start),
                end=float(segment.span.end_exclusive),
                timecode=format_video_time(description, segment.span.start),
                title=segment.display_title,
                title_by=segment.title_origin if isinstance(segment, Group) else segment.title and "person",
                notes=segment.annotations,
                set_by=get_boundary_origin(segment.id, person_ids),
            )

        def build_shot_details(shot: Shot, scene: Group) -> ShotDetails:
            return ShotDetails(
                **vars(build_segment_details(shot)),
                scene=scene.id,
                transition=opening_by_shot_id[shot.id].kind,
                confidence=get_boundary_confidence(shot, person_ids),
                motions=list_camera_motions([shot], shot.span),
            )

        tracks = []
        for track in build_transcripts(description):
            cues = [
                CueDetails(line.id, line.start, line.end, line.text, line.model_name, line.speaker)
                for line in track.lines
            ]
            tracks.append(TrackDetails(track.kind, track.name, cues, track.id))
        return cls(
            video=key,
            revision=revision,
            title=description.metadata.title,
            notes=description.metadata.annotations,
            record=join_field_values(description.metadata),
            start=float(description.span.start),
            end=float(description.span.end_exclusive),
            frame_rate=float(description.media.frame_rate or 0) or None,
            scenes=[build_segment_details(scene) for scene in description.scenes],
            shots=[build_shot_details(shot, scene) for scene in description.scenes for shot in scene.shots()],
            tracks=tracks,
            stretches=[
                (stretch.kind, float(stretch.span.start), float(stretch.span.end_exclusive))
                for stretch in description.stretches
            ],
        )


def _replace_surrogates(value: object) -> object:
    """Replace the undecodable bytes of a file name, which cannot be encoded as JSON. Other values are unchanged."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def serialize_hit(hit: Hit, summary: ServedSummary) -> dict[str, Any]:
    """Return the keys of `search --json` for `hit`, with the video's API key and the URLs of its thumbnail and page."""
    row = {name: _replace_surrogates(value) for name, value in build_hit_row(hit).items() if name != "description"}
    return row | {
        "video": summary.key,
        "file": summary.file_name,
        "start": hit.start,
        "end": hit.end,
        "picture": build_frame_url(summary, get_thumbnail_time(hit, summary), hit.span),
        "page": f"{summary.page_url}&t={hit.start:.4f}&end={hit.end:.4f}",
    }


def get_thumbnail_time(hit: Hit, summary: ServedSummary) -> float:
    """Return the hit's own moment, the cover's time for a whole video, or else the time of a central keyframe."""
    if hit.moment is not None:
        return float(hit.moment)
    if hit.end - hit.start >= summary.row.span.duration - 0.001:
        return summary.cover_seconds
    seconds = summary.keyframe_seconds
    return select_central_time(seconds[(seconds > hit.start - 1) & (seconds < hit.end)].tolist(), hit.start, hit.end)


def serialize_match(match: Match, summary: ServedSummary) -> dict[str, Any]:
    """Return the keys of `match --json` for `match`, with the video's API key and the URL of its page."""
    fields = match_output.serialize_match(match)
    del fields["description"], fields["restricted"]  # The path and the access column are private.
    return fields | {"video": summary.key, "page": f"{summary.page_url}&t={match.start:.4f}&end={match.end:.4f}"}
