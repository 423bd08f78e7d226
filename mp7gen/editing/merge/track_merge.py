"""Replace a track with a newer result of the same pass, preserving manually edited cues."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product

from mp7gen.editing.merge.cue_merge import merge_cues
from mp7gen.editing.merge.exported_tracks import is_export_of
from mp7gen.editing.merge.source_retiming import build_retiming_mappers
from mp7gen.editing.merge.subject_merge import merge_subjects, remap_marks
from mp7gen.editing.merge.track_pairing import pair_tracks
from mp7gen.editing.segment_mapping import (
    IdAllocator,
    SpanMapper,
    format_earlier_version_prefix,
    transfer_annotations,
)
from mp7gen.errors import DescriptionError
from mp7gen.model import Description, Span, Track, TrackKind, TrackSetting
from mp7gen.model.baseline import compute_cue_digest, find_edited_cue_ids
from mp7gen.model.word_times import map_cue

_MAX_CUE_TIME_ERROR_SECONDS = Fraction(1, 4)  # one fingerprint sample
_ROUNDING_STEPS = tuple(Fraction(step_ms, 1000) for step_ms in range(-2, 3))


def merge_tracks(
    old: Description, new: Description, map_span: SpanMapper, unmap_span: SpanMapper = lambda span: span
) -> tuple[tuple[Track, ...], list[str]]:
    """Return the merged tracks of `old` and `new`, and a video annotation for each manual cue on removed footage.

    `map_span` maps a span of `old` to `new`, and `unmap_span` is its inverse.
    """
    id_allocator, new_index_by_old = IdAllocator(old, new), pair_tracks(old.tracks, new.tracks)
    tracks, orphaned_annotations = [], []
    has_new_footage = old.media.sha256 != new.media.sha256 and (
        abs(old.span.duration - new.span.duration) > 1
        or any(shot.span.duration > 1 and not unmap_span(shot.span) for shot in new.shots)
    )
    new_sources = {track.source for track in new.tracks}
    for old_index, track in enumerate(old.tracks):
        manual_cue_ids = find_edited_cue_ids(track) if track.settings else {cue.id for cue in track.cues}
        orphaned_annotations += [
            f"{format_earlier_version_prefix(cue.span)}: {cue.text}"
            for cue in track.cues
            if cue.id in manual_cue_ids and not map_span(cue.span)
        ]
        if track.kind is TrackKind.AUDIO and new.fingerprint and not new.media.has_audio:  # The new version is mute.
            manual_cues = tuple(cue for cue in track.cues if cue.id in manual_cue_ids)
            if not manual_cues:
                continue
            track = replace(track, cues=manual_cues, settings=(), digests=())
        if has_new_footage and track.model:
            track = track.mark_outdated()
        remapped_track = _remap_track(track, map_span)
        if track.kind is TrackKind.SUBJECTS and track.digests:
            remapped_track = remap_marks(track, remapped_track, map_span)
        if track.source_digest and remapped_track.cues != track.cues and old.media.sha256 != new.media.sha256:
            remapped_track = remapped_track.mark_retimed()
        new_track = new.tracks[new_index_by_old[old_index]] if old_index in new_index_by_old else None
        if not (new_track and track.settings):
            # An empty track only records that its sidecar was read, which another track may now do.
            if track.cues or not track.source_digest or track.source not in new_sources:
                tracks.append(remapped_track)
        elif track.kind is TrackKind.SUBJECTS:
            tracks.append(merge_subjects(remapped_track, new_track, id_allocator))
        elif (
            not track.cues
            and new_track.source_digest
            and (
                (track.is_export and track.source_digest == new_track.source_digest)
                or (not track.digests and any(is_export_of(new_track, other) for other in old.tracks))
            )
        ):
            tracks.append(_mark_as_export(replace(new_track, id=track.id)))
        elif remapped_track.is_retimed and track.source_digest == new_track.source_digest:
            # The unchanged sidecar still has the times of the earlier version.
            tracks.append(
                replace(remapped_track, language=new_track.language, settings=new_track.settings).mark_retimed()
            )
        else:
            if remapped_track.cues != track.cues or not track.cues:
                deleted_digests = _find_deleted_cues(track, new_track, unmap_span)
                remapped_track = replace(remapped_track, digests=(*remapped_track.digests, *deleted_digests))
            tracks.append(_replace_track(remapped_track, new_track, id_allocator))
    existing_tracks = *tracks, *old.tracks  # An export may date from before this merge.
    for new_index, track in enumerate(new.tracks):
        if new_index in new_index_by_old.values():
            continue
        if track.source_digest and any(is_export_of(track, other) for other in existing_tracks):
            track = _mark_as_export(track)
        track_id = id_allocator.allocate_id(track.kind) if any(other.id == track.id for other in tracks) else track.id
        cues = (
            track.cues
            if track_id == track.id
            else (replace(cue, id=id_allocator.allocate_id(f"{track_id}.cue")) for cue in track.cues)
        )
        tracks.append(replace(track, id=track_id, cues=tuple(cues)))
    return tuple(tracks), orphaned_annotations


def _mark_as_export(track: Track) -> Track:
    """Return `track` without its cues. It remains to record that its sidecar was read."""
    return replace(track, cues=(), digests=(), settings=(*track.settings, (TrackSetting.EXPORT, "true")))


def _remap_embeddings(data: bytes, map_span: SpanMapper) -> bytes | None:
    """Return the serialized embeddings `data` with times mapped by `map_span`, or None if `data` is invalid."""
    from mp7gen.descriptors.frame_embeddings import FrameEmbeddings

    try:
        embeddings = FrameEmbeddings.from_bytes(data)
    except DescriptionError:
        return None

    def map_times(start_ms: int, frame_ms: int, end_ms: int) -> tuple[int, int, int] | None:
        span = map_span(Span(Fraction(start_ms, 1000), Fraction(end_ms, 1000)))
        frame_span = map_span(Span(Fraction(frame_ms, 1000), Fraction(frame_ms + 1, 1000)))
        if not (span and frame_span):
            return None
        span = span if span.compute_overlap(frame_span) >= 0 else frame_span
        return round(span.start * 1000), round(frame_span.start * 1000), round(span.end_exclusive * 1000)

    old_times = [tuple(row) for row in embeddings.times.tolist()]
    new_times = [map_times(*row) for row in old_times]
    return data if new_times == old_times else embeddings.replace_times(new_times).to_bytes()


def _find_deleted_cues(old: Track, new: Track, unmap_span: SpanMapper) -> Iterator[str]:
    """Yield the digests of the cues of `new` that were manually deleted from or changed in `old`, at other times.

    Only a digest of such a cue's old time and text remains, so its old time must be recovered to the millisecond. The
    neighbouring cues that both tracks have give the error of `unmap_span`.
    """
    deleted_digests = set(old.digests) - set(map(compute_cue_digest, old.cues))
    old_starts_by_text = defaultdict(list)
    for cue in old.cues:
        old_starts_by_text[cue.text].append(cue.span.start)
    errors, unmatched_cues = [], []
    for cue in new.cues if deleted_digests else ():
        if span := unmap_span(cue.span):
            error = min((start - span.start for start in old_starts_by_text[cue.text]), key=abs, default=None)
            if error is not None and abs(error) < _MAX_CUE_TIME_ERROR_SECONDS:
                errors.append(error)
            else:
                unmatched_cues.append((cue, span, len(errors)))
    for cue, span, error_index in unmatched_cues:
        nearby_errors = {Fraction(0), *errors[max(error_index - 1, 0) : error_index + 1]}
        candidate_spans = (
            Span(span.start + error + start_step, span.end_exclusive + error + end_step)
            for error, start_step, end_step in product(nearby_errors, _ROUNDING_STEPS, _ROUNDING_STEPS)
        )
        if any(compute_cue_digest(replace(cue, span=candidate)) in deleted_digests for candidate in candidate_spans):
            yield compute_cue_digest(cue)


def _remap_track(track: Track, map_span: SpanMapper) -> Track:
    """Return `track` with its times mapped by `map_span`, dropping cues on removed footage."""
    if track.vectors:
        track = replace(track, vectors=_remap_embeddings(track.vectors, map_span))
    mapped_by_cue = {
        cue: map_cue(cue, span, map_span) for cue in track.cues if (span := map_span(cue.span)) and span.start >= 0
    }
    if all(mapped_by_cue.get(cue) == cue for cue in track.cues):
        return track
    baseline_digests = set(track.digests)
    digests = (
        compute_cue_digest(mapped_cue)
        for old_cue, mapped_cue in mapped_by_cue.items()
        if compute_cue_digest(old_cue) in baseline_digests
    )
    current_digests = set(map(compute_cue_digest, track.cues))
    deleted_digests = (digest for digest in track.digests if digest not in current_digests)
    cues = tuple(sorted(mapped_by_cue.values(), key=lambda cue: cue.span))
    return replace(track, cues=cues, digests=(*digests, *deleted_digests))


def _replace_track(old: Track, new: Track, id_allocator: IdAllocator) -> Track:
    """Return `new` with the track id, cue ids, annotations and manual cue edits of `old`."""
    if new.problem and len(new.cues) < len(old.cues):  # Keep the old cues if some can no longer be read.
        return replace(old, settings=new.settings)
    if new.source_digest and (mappers := build_retiming_mappers(old, new)):
        map_span, unmap_span = mappers
        deleted_digests = [*_find_deleted_cues(old, new, unmap_span)]
        old = _remap_track(old, map_span)
        old = replace(old, digests=(*old.digests, *deleted_digests))
    return replace(new, id=old.id, cues=merge_cues(old, new, id_allocator))


def update_tracks(description: Description, tracks: tuple[Track, ...]) -> Description:
    """Return `description` with `tracks`, the new results of its passes, merged in. Nothing else changes."""
    merged, _ = merge_tracks(description, replace(description, tracks=tracks), lambda span: span)
    return transfer_annotations(description, replace(description, tracks=merged), lambda span: span)
