"""Build the view model of the page for one description, with its timeline, table of contents and index."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

from mp7gen.export.keyframe_images import get_keyframe_times
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Description, Group, Media, Shot
from mp7gen.model.audio_labels import get_level_noun, label_audio_segments
from mp7gen.model.baseline import LOW_SCENE_CONFIDENCE_THRESHOLD
from mp7gen.model.chapters import find_person_boundary_ids
from mp7gen.web.cards import (
    Card,
    TimedThumbnail,
    collect_shot_annotations,
    drop_empty_details,
    format_count,
    format_duration,
    format_video_time,
    get_boundary_status,
    get_video_name,
    iter_shot_details,
    list_camera_motions,
    list_metadata_details,
)
from mp7gen.web.player_source import get_format_name
from mp7gen.web.shot_context import add_shot_context, format_scene_confidence
from mp7gen.web.thumbnail_provider import ThumbnailProvider
from mp7gen.web.thumbnails import MAX_THUMBNAILS_PER_PAGE, Thumbnail, compute_page_aspect_ratio
from mp7gen.web.timeline_tracks import build_timeline
from mp7gen.web.transcript_view import Transcript, build_transcripts, collect_quotes

MAX_THUMBNAILS_PER_SHOT = 48
MAX_LOST_SPANS_LISTED = 5
MIN_SHOTS_PER_SECTION = 8


@dataclass(frozen=True, slots=True)
class CollapsibleSection:
    """A scene, or a group of shots inside one, in the table of contents."""

    id: str
    name: str
    summary: str
    annotations: tuple[str, ...]
    shot_count: int
    children: list[CollapsibleSection | Card]
    title: str = ""
    is_machine_title: bool = False


@dataclass(frozen=True, slots=True)
class ShotClusterView:
    """One entry of the description's index: shots that look alike."""

    name: str
    summary: str
    card_indexes: list[int]


def build_storyboard_context(
    description: Description,
    description_path: StrPath | None,
    thumbnail_provider: ThumbnailProvider,
    video_path: StrPath | None = None,
) -> dict[str, Any]:
    """Return the template context for storyboard.html."""
    shots, transcripts = description.shots, build_transcripts(description)
    thumbnails_per_shot = min(MAX_THUMBNAILS_PER_SHOT, max(1, MAX_THUMBNAILS_PER_PAGE // max(len(shots), 1)))
    seconds_by_shot = [
        _sample_evenly([float(time) for time in get_keyframe_times(shot)], thumbnails_per_shot) for shot in shots
    ]
    seconds = [time for shot_seconds in seconds_by_shot for time in shot_seconds]
    thumbnail_provider.set_expected_counts(len(seconds), video_count=1)
    spans = [shot.span for shot, shot_seconds in zip(shots, seconds_by_shot, strict=True) for _ in shot_seconds]
    thumbnails, _ = thumbnail_provider.add_described_video(
        description, seconds, description_path, video_path, spans=spans
    )
    audio_labels = label_audio_segments(description)
    cards = list(_iter_shot_cards(description, seconds_by_shot, iter(thumbnails), transcripts, audio_labels))
    cards = list(add_shot_context(description, cards))
    card_iterator = iter(cards)
    listed_transcripts = [transcript for transcript in transcripts if transcript.is_running_text]
    return {
        "title": description.metadata.title or get_video_name(description.media, description_path),
        "header_items": list(_iter_header_items(description)),
        "warnings": [*thumbnail_provider.warnings, *_iter_corruption_warnings(description)],
        "metadata_details": drop_empty_details(_list_video_details(description, description_path)),
        "is_metadata_expanded": bool(description.metadata.summary or description.metadata.annotations or not shots),
        "aspect_ratio": compute_page_aspect_ratio(thumbnails),
        "player_sources": thumbnail_provider.player_sources,
        "cards": cards,
        "is_audio_only": description.media.is_audio_only,
        "nouns": {level: get_level_noun(description.media, level) for level in ("video", "scene", "shot")},
        "sections": [
            _build_section(scene, str(number), card_iterator, description.media, audio_labels)
            for number, scene in enumerate(description.scenes, 1)
        ],
        "clusters": _build_cluster_views(description, cards),
        "transcripts": listed_transcripts,
        "timeline": build_timeline(description, cards, listed_transcripts),
    }


def _sample_evenly(times: list[float], max_count: int) -> list[float]:
    sample_count = min(max_count, len(times))
    return [times[len(times) * (2 * index + 1) // (2 * sample_count)] for index in range(sample_count)]


def _iter_shot_cards(
    description: Description,
    seconds_by_shot: list[list[float]],
    thumbnails: Iterator[Thumbnail | None],
    transcripts: Sequence[Transcript],
    audio_labels: Mapping[str, str],
) -> Iterator[Card]:
    """Yield a card for each shot. `thumbnails` must yield one item per time in `seconds_by_shot`, in order."""
    openings, person_ids = description.get_shot_openings(), find_person_boundary_ids(description)
    for shot_number, (shot, seconds) in enumerate(zip(description.shots, seconds_by_shot, strict=True), 1):
        timed_thumbnails = [
            TimedThumbnail(time, format_video_time(description, time), next(thumbnails)) for time in seconds
        ]
        start, end = float(shot.span.start), float(shot.span.end_exclusive)
        transition_kind, transition = openings[shot.id].kind or "", openings[shot.id].transition
        has_boundary = bool(transition_kind)
        if description.media.is_audio_only:
            transition_kind = ""
        central_keyframe = min(timed_thumbnails, key=lambda keyframe: abs(2 * keyframe.seconds - start - end))
        yield Card(
            name=f"{get_level_noun(description.media, 'shot').title()} {shot_number}",
            start=start,
            end=end,
            timecode=format_video_time(description, shot.span.start),
            end_timecode=format_video_time(description, shot.span.end_exclusive, is_end=True),
            duration_text=format_duration(shot.span.duration),
            thumbnail=central_keyframe.thumbnail,
            transition=transition_kind,
            motions=list_camera_motions([shot], shot.span),
            annotations=(*collect_shot_annotations(shot), *(transition.annotations if transition else ())),
            details=tuple(iter_shot_details(shot, transition_kind, transition, shot.id in person_ids)),
            quotes=collect_quotes(transcripts, start, end),
            id=shot.id,
            note=audio_labels.get(shot.id, ""),
            transition_kinds=(transition_kind,) if transition_kind else (),
            boundary_status=get_boundary_status(shot.confidence, shot.id in person_ids) if has_boundary else "",
            keyframes=tuple(timed_thumbnails) if len(timed_thumbnails) > 1 else (),
        )


def _build_section(
    group: Group, section_number: str, cards: Iterator[Card], media: Media, audio_labels: Mapping[str, str]
) -> CollapsibleSection:
    """Build the section for `group`, consuming one of `cards` per shot.

    `section_number` is, for example, "3" for a scene and "3.2" for a group inside it.
    """
    child_numbers = (f"{section_number}.{child_number}" for child_number in count(1))
    children = [
        next(cards)
        if isinstance(child, Shot)
        else _build_section(child, next(child_numbers), cards, media, audio_labels)
        for child in _iter_visible_children(group, _count_shots(group) * 3 // 4)
    ]
    shot_count = _count_shots(group)
    name = f"{'Group' if '.' in section_number else get_level_noun(media, 'scene').title()} {section_number}"
    summary = format_duration(group.span.duration)
    if shot_count > 1:
        summary = f"{format_count(shot_count, get_level_noun(media, 'shot'))} · {summary}"
    if audio_label := audio_labels.get(group.id):
        summary = f"{audio_label} · {summary}"
    if group.confirmed or (group.confidence is not None and group.confidence <= LOW_SCENE_CONFIDENCE_THRESHOLD):
        summary += f" · start {format_scene_confidence(group)}"
    if is_machine_title := group.title_origin == "machine":
        summary += f" · machine title, from {group.title_evidence}"
    title = group.display_title or ""
    return CollapsibleSection(group.id, name, summary, group.annotations, shot_count, children, title, is_machine_title)


def _iter_visible_children(group: Group, max_shot_count: int) -> Iterator[Group | Shot]:
    """Yield the children of `group`, flattening the subgroups that would only clutter the page.

    A subgroup is kept if it has a title or annotations, or from `MIN_SHOTS_PER_SECTION` to `max_shot_count` shots.
    """
    for child in group.children:
        if (
            isinstance(child, Shot)
            or child.title
            or child.annotations
            or MIN_SHOTS_PER_SECTION <= _count_shots(child) <= max_shot_count
        ):
            yield child
        else:
            yield from _iter_visible_children(child, max_shot_count)


def _count_shots(group: Group) -> int:
    return sum(1 for _ in group.shots())


def _build_cluster_views(description: Description, cards: Sequence[Card]) -> list[ShotClusterView]:
    """Return the clusters of the index by descending total duration, then one entry for all unclustered shots."""
    card_index_by_shot_id = {shot.id: index for index, shot in enumerate(description.shots)}
    clusters = []
    for cluster in description.index:
        shot_ids = card_index_by_shot_id.keys() & cluster.iter_shot_ids()
        clusters.append(sorted(card_index_by_shot_id[shot_id] for shot_id in shot_ids))

    def sum_durations(card_indexes: list[int]) -> float:
        return sum(cards[index].end - cards[index].start for index in card_indexes)

    def build_view(name: str, card_indexes: list[int]) -> ShotClusterView:
        summary = f"{format_count(len(card_indexes), 'shot')} · {format_duration(sum_durations(card_indexes))}"
        return ShotClusterView(name, summary, card_indexes)

    multi_shot_clusters = [card_indexes for card_indexes in clusters if len(card_indexes) > 1]
    multi_shot_clusters.sort(key=sum_durations, reverse=True)
    views = [build_view(f"Set-up {number}", card_indexes) for number, card_indexes in enumerate(multi_shot_clusters, 1)]
    unclustered_indexes = sorted(set(card_index_by_shot_id.values()).difference(*multi_shot_clusters))
    if clusters and unclustered_indexes:
        views.append(build_view("Seen once", unclustered_indexes))
    return views


def _iter_header_items(description: Description) -> Iterator[str]:
    """Yield the short texts under the page title, such as the duration, shot count and frame size."""
    media = description.media
    yield format_duration(description.span.duration)
    if description.scenes:
        yield format_count(len(description.scenes), get_level_noun(media, "scene"))
        yield format_count(len(description.shots), get_level_noun(media, "shot"))
    if media.width and media.height:
        yield f"{media.width} \N{MULTIPLICATION SIGN} {media.height}{' interlaced' * media.interlaced}"
    if media.is_audio_only:
        for audio_stream in media.sound[:1]:
            yield from [format_count(audio_stream.channels, "channel")] if audio_stream.channels else ()
            yield from [f"{audio_stream.sample_rate / 1000:g} kHz"] if audio_stream.sample_rate else ()
    elif media.frame_rate:
        yield f"{float(media.frame_rate):.5g} fps"
    yield from filter(None, (description.metadata.date, description.metadata.identifier))


def _list_video_details(description: Description, description_path: StrPath | None) -> list[tuple[str, str | None]]:
    """Return the (label, value) pairs of the "About this video" panel."""
    media, metadata = description.media, description.metadata
    return [
        *list_metadata_details(metadata),
        ("Notes", "\n".join(metadata.annotations)),
        ("File", media.uri and get_video_name(media, description_path)),
        ("Format", get_format_name(media)),
        ("Size", format_count(media.file_size, "byte") if media.file_size else None),
        ("Reel", media.reel),
        ("First timecode", media.start_timecode),
        ("SHA-256", media.sha256),
        ("Described by", description.tool),
    ]


def _iter_corruption_warnings(description: Description) -> Iterator[str]:
    if lost_spans := description.lost:
        span_texts = (
            f"{format_video_time(description, span.start)} to "
            f"{format_video_time(description, span.end_exclusive, is_end=True)}"
            for span in lost_spans
        )
        unlisted_count = len(lost_spans) - MAX_LOST_SPANS_LISTED
        overflow = f", and {unlisted_count} more" if unlisted_count > 0 else ""
        noun = get_level_noun(description.media, "video")
        yield f"Part of the {noun} could not be read: {', '.join(islice(span_texts, MAX_LOST_SPANS_LISTED))}{overflow}."
