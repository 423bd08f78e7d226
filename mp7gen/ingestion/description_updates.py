"""Copy a stored description, or update a part of it, without analysing its shots again."""

from dataclasses import replace

from mp7gen.analysis.audio.results import AudioResults
from mp7gen.editing.chapter_scenes import apply_chapters, mark_chapters_read
from mp7gen.editing.merge.manual_edits import strip_annotations
from mp7gen.editing.merge.scene_refresh import has_scene_scores, refresh_scenes
from mp7gen.editing.merge.track_merge import update_tracks
from mp7gen.editing.scene_detail import apply_scene_detail
from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.ingestion.audio_changes import invalidate_transcripts
from mp7gen.ingestion.ingest_jobs import prepare_document
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.records.timed_parts import RECORD_TRACK_SOURCES
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.ingestion.store_updater import StoreUpdater, parse_for_update
from mp7gen.model import Description, Track
from mp7gen.model.audio_summary import list_audio_notices
from mp7gen.model.caption_errors import list_caption_notices
from mp7gen.model.caption_results import CaptionResults
from mp7gen.model.subtitle_timing import list_timing_notices
from mp7gen.model.unread_text import list_unread_text_notices
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.mpeg7.profile import is_mp7gen_tool
from mp7gen.store import stored_xml
from mp7gen.store.catalog_row import CatalogRow


def copy_description(updater: StoreUpdater, row: CatalogRow, source: SourceFile, scene_detail: float) -> Outcome:
    """Copy `row`, the description of an identical file, for `source`. Omit its annotations and sidecar tracks."""
    description = strip_annotations(parse_for_update(read_xml_bytes(row.path), row))
    video_tracks = [
        track
        for track in description.tracks
        if track.settings and not track.source_digest and track.source not in RECORD_TRACK_SOURCES
    ]
    media = replace(description.media, files=source.media_source.file_count)
    description = _merge_sidecar_tracks(replace(description, media=media, tracks=tuple(video_tracks)), source)
    if has_scene_scores(description):
        description = apply_scene_detail(description, scene_detail)
    outcome = updater.add_video(
        source, prepare_document(stored_xml.replace_media_uri(description, updater.build_source_uri(source)))
    )
    return replace(outcome, action=Action.COPIED) if outcome.action is Action.DESCRIBED else outcome


def update_sidecar_tracks(updater: StoreUpdater, row: CatalogRow, source: SourceFile) -> Outcome:
    """Read the subtitle files of a stored video again, leaving the rest of its description unchanged."""
    with updater.catalog.hold_lock():
        old_xml = read_xml_bytes(row.path)
        description = _merge_sidecar_tracks(parse_for_update(old_xml, row), source)
        document = prepare_document(description)
        updater.replace_document(row, old_xml, document, keep_backup=False)
    notices = "; ".join(list_timing_notices(description))
    message = f"{format_path(source.path)}: {notices}" if notices else None
    return Outcome(source.path, Action.UPDATED, row.path, message, problems=document.problems)


def update_chapters(updater: StoreUpdater, row: CatalogRow, source: SourceFile) -> None:
    """Read the chapters of a stored video from its file's header, and update its scenes and their titles."""
    from mp7gen.video.streams.chapter_tracks import read_file_chapters

    tracks = read_file_chapters(source.media_source, row.span)
    with updater.catalog.hold_lock():
        old_xml = read_xml_bytes(row.path)
        description = update_tracks(mark_chapters_read(parse_for_update(old_xml, row)), tracks)
        updater.replace_document(row, old_xml, prepare_document(apply_chapters(description)), keep_backup=bool(tracks))


def update_scene_detail(updater: StoreUpdater, row: CatalogRow, scene_detail: float) -> None:
    """Divide a stored video into scenes at `scene_detail`, without reading the video."""
    with updater.catalog.hold_lock():
        old_xml = read_xml_bytes(row.path)
        description = apply_scene_detail(parse_for_update(old_xml, row), scene_detail)
        updater.replace_document(row, old_xml, prepare_document(description), keep_backup=False)


def add_pass_results(
    updater: StoreUpdater,
    row: CatalogRow,
    tracks: tuple[Track, ...],
    audio_results: AudioResults,
    captions: CaptionResults | None,
) -> list[str]:
    """Add recognition `tracks`, `audio_results` and `captions` to the description of `row`, and update its scenes.

    Return the notices about audio that is not in the main mix, and about captions and text that could not be read.
    """
    with updater.catalog.hold_lock():
        old_xml = read_xml_bytes(row.path)
        description = parse_for_update(old_xml, row)
        if description.media.sha256 != row.media.sha256:
            raise DescriptionError(f"{format_path(row.path)}: was replaced by the description of another video")
        kinds = {track.kind for track in tracks}
        replaces_model_output = any(track.kind in kinds and track.model for track in description.tracks)
        keep_backup = replaces_model_output or not is_mp7gen_tool(description.tool)
        if audio_results.sound:
            description = invalidate_transcripts(description, audio_results.apply_to(description).media, tracks)
        caption_tracks = captions.tracks if captions else ()
        description = update_tracks(description, caption_tracks + tracks + audio_results.tracks)
        description = refresh_scenes(audio_results.apply_to(description))
        if captions:
            description = replace(description, settings=captions.update_settings(description.settings))
        updater.replace_document(row, old_xml, prepare_document(description), keep_backup=keep_backup)
    caption_problems = [track.problem for track in caption_tracks if track.problem]
    return [
        *list_audio_notices(description.media, description.settings),
        *caption_problems,
        *list_caption_notices(caption_tracks),
        *list_unread_text_notices(tracks),
    ]


def _merge_sidecar_tracks(description: Description, source: SourceFile) -> Description:
    from mp7gen.video.streams.subtitle_tracks import assign_track_ids
    from mp7gen.video.subtitles.sidecar_tracks import read_sidecar_tracks

    # An unchanged sidecar that duplicated another track stays empty. That track may be a stream's, and not read here.
    duplicate_sources = {
        (track.source, track.source_digest)
        for track in description.tracks
        if not (track.cues or track.digests or track.problem)
    }
    tracks = (
        replace(track, cues=()) if (track.source, track.source_digest) in duplicate_sources else track
        for track in read_sidecar_tracks(source.path, description.media, description.span)
    )
    return update_tracks(description, assign_track_ids(tracks))
