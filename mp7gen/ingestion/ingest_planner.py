"""Decide from the catalog what ingest must do for each source file. Nothing here writes a description."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from mp7gen.analysis.audio.results import needs_audio_passes
from mp7gen.errors import Mp7genError
from mp7gen.filesystem.sidecars import read_sidecars
from mp7gen.ingestion.audio_changes import has_new_scan_sound, has_unsurveyed_master
from mp7gen.ingestion.catalogue_records import CatalogueRecords
from mp7gen.ingestion.catalogue_rows import Sheet
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.model import Metadata, TrackKind
from mp7gen.model.caption_results import needs_caption_pass
from mp7gen.model.subtitle_versions import has_current_reader
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.model.unread_streams import is_about_bitmap_subtitles, list_unread_streams
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.speech.catalogue_names import list_catalogue_names
from mp7gen.settings import SCENE_DETAIL_SETTING, Settings
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.source_records import SourceRecord
from mp7gen.timecode import snap_to_ntsc_rate
from mp7gen.video.sources.source_resolution import resolve_source_by_size


@dataclass(frozen=True, slots=True)
class IngestOptions:
    """The arguments of `ingest` that determine whether a stored description is up to date."""

    settings: Settings | None  # None keeps those of each stored video.
    recognition: RecognitionOptions
    force: bool
    recheck: bool


@dataclass(frozen=True, slots=True)
class VideoPlan:
    """How to ingest a video whose SHA-256 is known."""

    source_row: CatalogRow | None  # The description of this file, as opposed to that of an identical file elsewhere.
    needs_relink: bool  # Whether `source_row` has the video's former path.
    # An up-to-date description: `source_row`, or one to copy if there is none. If None, the video is analysed.
    reusable_row: CatalogRow | None


def has_new_sidecars(row: CatalogRow, source: SourceFile) -> bool:
    """Return whether `source` has a subtitle file that is new or changed, or that an earlier reader read."""
    stored_sidecars = {(track.source, track.source_digest) for track in row.tracks if has_current_reader(track)}
    return any((sidecar.name_suffix, sidecar.digest) not in stored_sidecars for sidecar in read_sidecars(source.path))


def _is_linked_to_source(row: CatalogRow, source: SourceFile) -> bool:
    return row.video_path is not None and os.path.realpath(row.video_path) == source.real_path


def _count_common_path_suffix(row: CatalogRow, source: SourceFile) -> int:
    """Count the trailing path components that `row`'s video and `source` have in common.

    When a directory of identical files moves, this pairs each file with its own description and annotations.
    """
    component_pairs = zip((row.video_path or Path()).parts[::-1], Path(source.real_path).parts[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], component_pairs)))


class IngestPlanner:
    """Compare source files with `catalog` and `options`.

    `sha256_by_path` has the hash of each video of this run by real path, or None if it is certainly not in the store.
    The caller fills it before calling `plan_video`.
    """

    def __init__(
        self, catalog: Catalog, options: IngestOptions, sha256_by_path: Mapping[str, str | None], sheet: Sheet | None
    ) -> None:
        self._catalogue_records = CatalogueRecords(sheet)
        self._catalog, self._options, self._sha256_by_path = catalog, options, sha256_by_path

    def get_current_record(self, source: SourceFile) -> SourceRecord:
        """Return what the last ingest found in `source`, or an empty record if the file is new or has changed."""
        record = self._catalog.get_source_record(source.real_path)
        return record if record and record.is_current(source.stat_signature) else SourceRecord(source.stat_signature)

    def plan_video(self, source: SourceFile, sha256: str) -> VideoPlan:
        """Return the plan for `source`. Hold the store's lock until the plan has been carried out."""
        same_hash_rows = self._catalog.get_rows_by_video_hash(sha256)
        source_row = next((row for row in same_hash_rows if _is_linked_to_source(row, source)), None)
        orphaned_rows = [] if source_row else [row for row in same_hash_rows if self._is_video_missing(row)]
        if orphaned_rows:
            source_row = max(orphaned_rows, key=lambda row: _count_common_path_suffix(row, source))
        # A non-local URI is never overwritten, so its description may be of any copy of the video.
        source_row = source_row or next((row for row in same_hash_rows if row.video_path is None), None)
        candidate_rows = [source_row] if source_row else same_hash_rows
        reusable_row = next(filter(self._is_up_to_date, candidate_rows), None)
        return VideoPlan(source_row, needs_relink=bool(orphaned_rows), reusable_row=reusable_row)

    def get_requested_settings(self, row: CatalogRow | None) -> Settings:
        """Return this run's settings. If it has none, return those of `row`, or the defaults for a new video."""
        return self._options.settings or Settings.from_pairs(row.settings if row else ())

    def choose_settings(self, previous_row: CatalogRow | None) -> Settings:
        """Return the settings for analysing a video. Unless `force` is set, a fully checked video stays so."""
        settings = replace(
            self.get_requested_settings(previous_row), audio_streams=self.choose_audio_selection(previous_row)
        )
        if previous_row and previous_row.fully_checked and not self._options.force:
            return replace(settings, every_frame=True)
        return settings

    def choose_audio_selection(self, row: CatalogRow | None) -> str | None:
        """Return the requested audio streams. Unless `force` is set, those chosen for `row` earlier are the default."""
        stored_selection = (
            Settings.from_pairs(row.settings).audio_selection if row and not self._options.force else None
        )
        return self.get_requested_settings(row).audio_selection or stored_selection

    def _has_other_audio(self, row: CatalogRow, source: SourceFile | None) -> bool:
        """Return whether other streams have been chosen since `row` was described, or its scan has new sound."""
        if self.choose_audio_selection(row) != Settings.from_pairs(row.settings).audio_selection:
            return True
        return source is not None and has_new_scan_sound(self._catalog, row, source)

    def lacks_audio_passes(self, row: CatalogRow, source: SourceFile | None) -> bool:
        return (
            needs_audio_passes(row.media, row.tracks)
            or self._catalog.lacks_audio_fingerprint(row.id)
            or self._has_other_audio(row, source)
        )

    def _is_video_missing(self, row: CatalogRow) -> bool:
        """Return whether the video of `row` is no longer at its `MediaUri`."""
        if row.video_path is None:
            return not row.media.uri or row.media.uri.startswith("urn:sha256:")
        real_path = os.path.realpath(row.video_path)
        if real_path in self._sha256_by_path:
            return self._sha256_by_path[real_path] != row.media.sha256
        try:
            return resolve_source_by_size(row.video_path, row.media.file_size).size != row.media.file_size
        except Mp7genError, ValueError:
            return True

    def has_other_scene_detail(self, row: CatalogRow) -> bool:
        """Return whether `row` has another `scene_detail` than this run's, and can change it without decoding."""
        has_scene_scores = SCENE_DETAIL_SETTING in dict(row.settings) and not row.may_hide_corrections
        is_different = Settings.from_pairs(row.settings).scene_detail != self.get_requested_settings(row).scene_detail
        return is_different and (has_scene_scores or row.media.is_audio_only)

    def has_requested_settings(self, row: CatalogRow) -> bool:
        """Return whether `row` has this run's settings, except `every_frame` and those that need no new analysis."""
        stored, requested = Settings.from_pairs(row.settings), self.get_requested_settings(row)
        requested_rate = requested.frame_rate
        if row.media.rate_assumed and requested_rate and snap_to_ntsc_rate(requested_rate) != row.media.frame_rate:
            return False
        stored = replace(stored, audio_streams=requested.audio_streams)
        if self.has_other_scene_detail(row):
            stored = replace(stored, scene_detail=requested.scene_detail)
        return replace(stored, every_frame=requested.every_frame, rate=requested.rate) == requested

    def _is_analysed(self, row: CatalogRow) -> bool:
        """Return whether mp7gen has analysed the file of `row`, which another tool's description does not show."""
        if row.media.is_audio_only:
            return any(track.kind is TrackKind.AUDIO for track in row.tracks)
        return self._catalog.has_fingerprint(row.id)

    def _is_up_to_date(self, row: CatalogRow) -> bool:
        """Return whether `row` satisfies this run's options, so that its video need not be analysed."""
        if self._options.force or not self._is_analysed(row):
            return False
        if row.may_hide_corrections:
            return row.fully_checked or not self._options.recheck
        needs_every_frame = self._options.settings is not None and self._options.settings.every_frame
        return self.has_requested_settings(row) and (row.fully_checked or not needs_every_frame)

    def lacks_passes(self, row: CatalogRow, source: SourceFile | None = None) -> bool:
        """Return whether `row` lacks a requested recognition pass, a default audio pass or its captions."""
        return (
            bool(self.get_missing_passes(row, source).passes)
            or self.lacks_audio_passes(row, source)
            or needs_caption_pass(row.media, row.settings, row.tracks)
        )

    def _find_languages(self, row: CatalogRow | None, sheet_languages: tuple[str, ...]) -> list[str]:
        """Return a video's languages in this run's catalogue or else its stored record, and in its transcripts."""
        if row is None:
            return list(sheet_languages)
        spoken_languages = (track.language for track in row.tracks if track.kind is TrackKind.SPEECH and track.language)
        return [*(sheet_languages or row.metadata.languages), *spoken_languages]

    def get_missing_passes(self, row: CatalogRow | None, source: SourceFile | None) -> RecognitionOptions:
        """Return the requested recognition passes that `row` lacks: all of them if `row` is None or `force` is set."""
        recognition = self._options.recognition
        if recognition.passes:
            video_path = source.path if source else row.video_path if row else None
            sheet_metadata = self._catalogue_records.find_metadata(video_path) if video_path else Metadata()
            recognition = recognition.add_context_languages(self._find_languages(row, sheet_metadata.languages))
            recognition = recognition.add_vocabulary(
                list_catalogue_names(sheet_metadata) + (list_catalogue_names(row.metadata) if row else [])
            )
        if row is None or self._options.force:
            return recognition
        has_unread_bitmaps = any(map(is_about_bitmap_subtitles, list_unread_streams(row.settings, row.tracks)))
        is_speech_outdated = has_unsurveyed_master(row.media) or self._has_other_audio(row, source)
        return (recognition.select_audio_passes() if row.media.is_audio_only else recognition).exclude_completed_passes(
            track
            for track in row.tracks
            if not (is_speech_outdated and track.kind is TrackKind.SPEECH)
            if not (has_unread_bitmaps and track.kind is TrackKind.WRITING)
            if not TRACK_KIND_SPECS[track.kind].has_embeddings or self._catalog.has_embeddings(row.id, track.weights)
        )
