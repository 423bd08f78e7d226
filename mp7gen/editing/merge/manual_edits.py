"""Merge the manual edits of an old description into a new description of the same video.

A manually edited shot or scene is preserved with both of its boundaries. Everywhere else the new analysis is used.
"""

import logging
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

from mp7gen.editing.importers.applied_changes import APPLIED_LIST_SETTING
from mp7gen.editing.merge.boundary_merge import merge_boundaries, snap_scenes_to_shots
from mp7gen.editing.merge.derived_parts import update_derived_parts
from mp7gen.editing.merge.rate_conversion import convert_to_frame_rate
from mp7gen.editing.merge.scene_refresh import refresh_scenes
from mp7gen.editing.merge.structure_parts import merge_edited_parts
from mp7gen.editing.merge.time_mapping import VersionTimeMap, build_time_map
from mp7gen.editing.merge.track_merge import merge_tracks
from mp7gen.editing.merge.version_identity import is_same_file
from mp7gen.editing.restructuring import apply_boundaries, can_edit_boundaries, clamp_transitions, normalize_structure
from mp7gen.editing.segment_mapping import (
    EARLIER_VERSION_MARKER,
    IdAllocator,
    deduplicate_texts,
    preserve_segment_ids,
    transfer_annotations,
)
from mp7gen.errors import Mp7genError
from mp7gen.fields import SINGLE_VALUED_FIELDS
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import (
    Baseline,
    Boundary,
    Description,
    Group,
    Metadata,
    Shot,
    Stretch,
    StretchKind,
    baseline,
)
from mp7gen.model.segments import get_title_and_annotations, map_segments
from mp7gen.model.time_span import SpanCoverage

logger = logging.getLogger(__name__)

# Provenance settings: they record what was imported into a description, not how its video was analysed.
METADATA_CHECKSUMS_SETTING = "metadata-checksums"
IMPORTS_SETTING = "imported"
_PROVENANCE_SETTINGS = METADATA_CHECKSUMS_SETTING, IMPORTS_SETTING, APPLIED_LIST_SETTING
_MAX_QUOTED_EDITS, _MAX_QUOTED_CHARACTERS = 10, 120


def get_analysis_settings(settings: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Return `settings` without the provenance settings."""
    return tuple(pair for pair in settings if pair[0] not in _PROVENANCE_SETTINGS)


def get_provenance_settings(settings: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Return the `settings` that record imported metadata, descriptions and lists."""
    return tuple(pair for pair in settings if pair[0] in _PROVENANCE_SETTINGS)


def format_structure_warning(*, replaced: bool) -> str:
    """Return the warning for a description whose shots and scenes may contain undetectable manual edits."""
    outcome = "were replaced because of --force" if replaced else "are kept until --force is passed"
    return f"the existing shots and scenes may have been set manually or by another tool, and {outcome}"


def format_orphaned_edits_warning(old: Description, merged: Description) -> str | None:
    """Return the warning that names the manual edits of `old` whose footage `merged` lacks, or None if none do."""
    texts = [
        repr(textwrap.shorten(text, _MAX_QUOTED_CHARACTERS))
        for text in merged.metadata.annotations
        if EARLIER_VERSION_MARKER in text and text not in old.metadata.annotations
    ]
    if not texts:
        return None
    count_suffix = f" and {len(texts) - _MAX_QUOTED_EDITS} more" if len(texts) > _MAX_QUOTED_EDITS else ""
    quoted_texts = ", ".join(texts[:_MAX_QUOTED_EDITS])
    return f"manual edits whose footage was removed are now notes on the whole video: {quoted_texts}{count_suffix}"


def strip_annotations(description: Description) -> Description:
    """Return `description` without titles, annotations, metadata, provenance settings and source documents."""

    def strip_segment(segment: Any) -> Any:
        title_field = {"title": None} if isinstance(segment, Group | Shot) else {}
        return replace(segment, annotations=(), **title_field) if get_title_and_annotations(segment) else segment

    settings = get_analysis_settings(description.settings)
    return replace(map_segments(description, strip_segment), metadata=Metadata(), settings=settings, originals=())


def merge_manual_edits(
    old: Description, new: Description, *, force: bool = False, description_path: StrPath | None = None
) -> Description:
    """Return `new` with the manual edits of `old`, and with each track of `old` that `new` has no later version of.

    If `old` may contain undetectable manual edits (it is in format 1 or from another tool), all of its shots and scenes
    are preserved unless `force` is true. If the media URI of `new` leads from `description_path` to the video, a
    preserved shot that `new` lacks gets its descriptors from the video.
    """
    old, new = normalize_structure(old), normalize_structure(new)
    if is_same_file(old, new):
        old = convert_to_frame_rate(new, old)
    time_map = build_time_map(old, new)
    tracks, orphaned_annotations = merge_tracks(old, new, time_map.map_cue_span, time_map.invert().map_cue_span)
    if tracks != new.tracks:  # The tracks of `old` are evidence for scenes too.
        new = refresh_scenes(replace(new, tracks=tracks))
    new = replace(new, tracks=())
    preserve_all = baseline.has_shots_of_unknown_origin(old) and not force
    if preserve_all and (is_same_file(old, new) or not can_edit_boundaries(old)):
        restructured = _merge_into_old_structure(new, old)
    elif can_edit_boundaries(old) and can_edit_boundaries(new):
        restructured = _merge_structure(old, new, time_map, description_path, preserve_all=preserve_all)
    else:
        restructured = preserve_segment_ids(old, new, time_map.map_span)
    metadata = _merge_metadata(old.metadata, restructured.metadata, orphaned_annotations)
    settings = (*get_analysis_settings(restructured.settings), *get_provenance_settings(old.settings or new.settings))
    merged = replace(restructured, tracks=tracks, metadata=metadata, settings=settings)
    merged = transfer_annotations(old, merged, time_map.map_span, include_surviving=True)
    return update_derived_parts(_transfer_title_deletions(old, merged, time_map))


def _transfer_title_deletions(old: Description, new: Description, time_map: VersionTimeMap) -> Description:
    """Mark the title of each scene of `new` as deleted if over half of it lies in scenes of `old` whose title was."""
    old_spans = (time_map.map_span(scene.span) for scene in old.scenes if scene.is_title_deleted)
    coverage = SpanCoverage(filter(None, old_spans))
    scenes = (
        replace(scene, is_title_deleted=True)
        if 2 * coverage.compute_overlap(scene.span) > scene.span.duration
        else scene
        for scene in new.scenes
    )
    return replace(new, scenes=tuple(scenes))


def _merge_into_old_structure(new: Description, old: Description) -> Description:
    """Return the shots and scenes of `old` with the annotations, media properties and lost spans of `new`."""
    id_allocator = IdAllocator(old)
    new_lost_stretches = [
        Stretch(id_allocator.allocate_id("stretch"), span, StretchKind.LOST)
        for span in new.lost
        if not any(old_lost_span.compute_overlap(span) == span.duration for old_lost_span in old.lost)
    ]
    settings = old.settings
    if new.fully_checked:
        settings = tuple((dict(settings) | {"every-frame": "true"}).items())
    merged = replace(
        old,
        media=new.media if new.fingerprint or new.audio_fingerprint else old.media,
        fingerprint=new.fingerprint or old.fingerprint,
        audio_fingerprint=new.audio_fingerprint or old.audio_fingerprint,
        waveform=new.waveform or old.waveform,
        stretches=(*old.stretches, *new_lost_stretches),
        metadata=new.metadata,
        settings=settings,
        originals=(),
    )
    new_with_old_ids = preserve_segment_ids(old, new, lambda span: span)
    return transfer_annotations(new_with_old_ids, merged, lambda span: span, include_surviving=True)


def _merge_structure(
    old: Description,
    new: Description,
    time_map: VersionTimeMap,
    description_path: StrPath | None,
    *,
    preserve_all: bool,
) -> Description:
    """Return `new` with the manually edited boundaries and parts of `old`, and with a merged baseline.

    If `preserve_all` is true, every shot and scene of `old` is treated as edited.
    """
    edited_parts = baseline.find_edited_parts(old)
    merged = merge_boundaries(old, new, time_map, edited_parts, preserve_all=preserve_all)
    result = apply_boundaries(new, merged.shots, merged.scenes)
    stale_spans = {shot.span for shot in result.shots} - {shot.span for shot in new.shots}
    if stale_spans and description_path and (described := _describe_changed_shots(new, result, description_path)):
        result, stale_spans = described, set()
    result = replace(result, baseline=merged.baseline)
    result, orphaned_parts = merge_edited_parts(old, result, edited_parts, time_map, stale_spans)
    if result.baseline and old.baseline:
        result = replace(result, baseline=_restore_baseline_ids(result.baseline, old.baseline))
    annotations = (*result.metadata.annotations, *merged.orphaned_annotations, *orphaned_parts)
    return replace(result, metadata=replace(result.metadata, annotations=annotations))


def _describe_changed_shots(new: Description, merged: Description, description_path: StrPath) -> Description | None:
    """Return `merged` with descriptors for the shots that `new` lacks, or None if the video is unavailable."""
    from mp7gen.editing.descriptor_updates import update_shot_descriptors
    from mp7gen.video.verified_video import find_verified_video

    try:
        return update_shot_descriptors(new, merged, find_verified_video(new, description_path))
    except Mp7genError as error:
        logger.debug("merging without the video: %s", error)
        return None


def _restore_baseline_ids(baseline: Baseline, old_baseline: Baseline) -> Baseline:
    """Fill in the missing ids of `baseline` from `old_baseline`, so that `reset` can restore deleted segments' ids."""

    def fill_missing_ids(boundaries: Sequence[Boundary], old_boundaries: Sequence[Boundary]) -> tuple[Boundary, ...]:
        id_by_time = {boundary.time: boundary.id for boundary in old_boundaries}
        return tuple(replace(boundary, id=boundary.id or id_by_time.get(boundary.time)) for boundary in boundaries)

    return replace(
        baseline,
        shots=fill_missing_ids(baseline.shots, old_baseline.shots),
        scenes=fill_missing_ids(baseline.scenes, old_baseline.scenes),
    )


def _merge_metadata(old: Metadata, new: Metadata, extra_annotations: Iterable[str]) -> Metadata:
    """Merge `new` into `old`, with `old` taking precedence.

    List fields are concatenated without duplicates. A conflicting new value of a single-valued field becomes an
    annotation.
    """
    values: dict[str, Any] = {name: getattr(old, name) or getattr(new, name) for name in SINGLE_VALUED_FIELDS}
    conflicting_values = [getattr(new, name) for name in SINGLE_VALUED_FIELDS if getattr(new, name) != values[name]]
    new_annotations = [text for text in new.annotations if text not in values.values()]
    for name in (field.name for field in fields(Metadata) if field.name not in (*SINGLE_VALUED_FIELDS, "annotations")):
        values[name] = tuple(dict.fromkeys((*getattr(old, name), *getattr(new, name))))
    return Metadata(
        **values,
        annotations=deduplicate_texts(*old.annotations, *new_annotations, *conflicting_values, *extra_annotations),
    )


def discard_structure_edits(old: Description, new: Description) -> Description:
    """Return the shots and scenes of `new`, a later description of the same file, with the text and tracks of `old`."""
    if can_edit_boundaries(old) and old.baseline:  # Restore the ids of manually deleted shots and scenes.
        old = apply_boundaries(
            old,
            clamp_transitions(old.baseline.shots, old.span),
            snap_scenes_to_shots(old.baseline.scenes, old.baseline.shots),
        )
    old = map_segments(
        old, lambda segment: replace(segment, confirmed=False) if getattr(segment, "confirmed", False) else segment
    )
    return merge_manual_edits(replace(old, baseline=baseline.build_baseline(old)), new)
