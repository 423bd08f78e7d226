"""Update the parts of a description that are computed from its other parts, without the video."""

from dataclasses import replace

from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.editing.merge.subject_merge import merge_subjects
from mp7gen.editing.segment_mapping import IdAllocator, transfer_annotations
from mp7gen.model import Description, TrackKind
from mp7gen.recognition.subjects.subject_settings import (
    build_subject_settings,
    find_embedding_track,
    find_subject_track,
    uses_custom_thesaurus,
)
from mp7gen.recognition.subjects.thesaurus import Thesaurus, load_general_thesaurus


def update_derived_parts(
    description: Description, thesaurus: Thesaurus | None = None, *, before_edit: Description | None = None
) -> Description:
    """Return `description` with subjects from `thesaurus` for its current shots, and with current scene titles.

    If `thesaurus` is None, no model is loaded: the subjects are updated only if they are from the general vocabulary,
    and its embeddings are precomputed. Others keep their times, until `ingest` updates them. Manual edits are kept.
    `before_edit` is as for `refresh_titles`.
    """
    return refresh_titles(_update_subjects(description, thesaurus), before_edit)


def _update_subjects(description: Description, thesaurus: Thesaurus | None) -> Description:
    embedding_track, old_track = find_embedding_track(description.tracks), find_subject_track(description.tracks)
    if embedding_track is None:
        return description
    if thesaurus is None:
        if old_track is None or old_track.is_manual or uses_custom_thesaurus(old_track):
            return description
        shot_start_seconds = (float(shot.span.start) for shot in description.shots)
        if old_track.settings == build_subject_settings(embedding_track, load_general_thesaurus(), shot_start_seconds):
            return description
    from mp7gen.recognition.subjects.subject_track import build_subject_track, needs_model

    if thesaurus is None and needs_model(embedding_track):
        return description
    new_track = build_subject_track(description, embedding_track, thesaurus or load_general_thesaurus())
    id_allocator = IdAllocator(description)
    if old_track is None:
        is_id_used = any(track.id == new_track.id for track in description.tracks)
        track_id = id_allocator.allocate_id(TrackKind.SUBJECTS) if is_id_used else new_track.id
        new_track = merge_subjects(replace(new_track, id=track_id, cues=(), digests=()), new_track, id_allocator)
        return replace(description, tracks=(*description.tracks, new_track))
    merged_track = merge_subjects(old_track, new_track, id_allocator)
    tracks = tuple(merged_track if track is old_track else track for track in description.tracks)
    return transfer_annotations(description, replace(description, tracks=tracks), lambda span: span)
