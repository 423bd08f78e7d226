"""Detect that a stored description was made from other audio than `ingest` would read now."""

import os
from collections.abc import Sequence
from dataclasses import replace

from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.model import ChannelRole, Description, Media, Track, TrackKind
from mp7gen.model.audio_channels import MAIN_MIX
from mp7gen.model.audio_summary import SOUND_NOTICE_SETTING
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.source_records import SourceRecord
from mp7gen.store.source_signature import compute_source_signature, has_recorded_hash
from mp7gen.video.sources.scan_sound import find_scan_sound


def has_new_scan_sound(catalog: Catalog, row: CatalogRow, source: SourceFile) -> bool:
    """Return whether the scan `source` has sound files that `row` lacks, or that have changed.

    A file is hashed once, and then recognised by its size and times. If the files are gone, their results are kept.
    """
    scan_sound = find_scan_sound(source.media_source)
    sha256_by_name = {stream.file: stream.sha256 or "" for stream in row.media.sound if stream.file}
    if not scan_sound.file_by_name:
        return not sha256_by_name and scan_sound.problem != dict(row.settings).get(SOUND_NOTICE_SETTING)
    if list(sha256_by_name) != list(scan_sound.file_by_name):
        return True
    for name, sound_file in scan_sound.file_by_name.items():
        if not has_recorded_hash(catalog, sound_file, sha256_by_name[name]):
            record = SourceRecord(compute_source_signature(sound_file), video_sha256=sound_file.compute_sha256())
            if record.video_sha256 != sha256_by_name[name]:
                return True
            catalog.put_source_record(os.path.realpath(sound_file), record)
    return False


def has_unsurveyed_master(media: Media) -> bool:
    """Return whether `media` has several streams or tape tracks and no roles, so that a transcript may lack some."""
    has_tape_tracks = any(
        (stream.channels or 0) > 2 and (stream.bits or stream.codec == "flac") for stream in media.sound
    )
    return (len(media.sound) > 1 or has_tape_tracks) and not any(stream.roles for stream in media.sound)


def _describe_main_mix(media: Media) -> list[object]:
    return [
        (stream.stream, stream.sha256, channel_index)
        for stream in media.sound
        for channel_index, channel in enumerate(stream.roles)
        if channel.mix == MAIN_MIX
    ]


def _has_mix_changed(old: Media, new: Media) -> bool:
    if any(stream.roles for stream in old.sound):
        return _describe_main_mix(old) != _describe_main_mix(new)
    # Before roles were recorded, all channels of one stream were summed.
    return has_unsurveyed_master(old) or any(
        channel.role in {ChannelRole.TIMECODE, ChannelRole.DATA, ChannelRole.INVERTED_COPY}
        or channel.mix not in {None, MAIN_MIX}
        for stream in new.sound
        for channel in stream.roles
    )


def invalidate_transcripts(description: Description, new_media: Media, new_tracks: Sequence[Track]) -> Description:
    """Mark the recognised speech of `description` as outdated if `new_media` has another main mix.

    If `new_tracks` have new transcripts, those of mixes that no longer exist are removed, unless they were edited.
    """
    if not _has_mix_changed(description.media, new_media):
        return description
    new_sources = {track.source for track in new_tracks if track.kind is TrackKind.SPEECH}
    tracks = []
    for track in description.tracks:
        if track.kind is not TrackKind.SPEECH or not track.model:
            tracks.append(track)
        elif (
            not new_sources
            or track.source in new_sources
            or find_edited_cue_ids(track)
            or any(cue.annotations or cue.speaker for cue in track.cues)
        ):
            tracks.append(track.mark_outdated())
    return replace(description, tracks=tuple(tracks))
