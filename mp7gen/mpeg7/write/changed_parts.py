"""Reduce an edited description to the parts that the edit changed, so that only those need to be checked."""

from collections.abc import Container
from dataclasses import replace
from itertools import pairwise

from mp7gen.model import Cluster, Description, Track
from mp7gen.model.segments import Segment


def extract_changed_parts(old: Description, new: Description) -> Description:
    """Return `new` without the scenes, cues, clusters and large values that `old` also has.

    The result has gaps, so it must be rendered with `strict=False`. Each omitted part is validated and read
    independently of its siblings. If a value that such parts depend on has changed, nothing is omitted.
    """
    if _get_context(old) != _get_context(new):
        return new
    scenes = _select_changed(old.scenes, new.scenes)
    shot_ids = {shot.id for scene in scenes for shot in scene.shots()}
    return replace(
        new,
        scenes=scenes,
        transitions=_select_changed(old.transitions, new.transitions),
        stretches=_select_changed(old.stretches, new.stretches),
        index=tuple(_restrict_cluster(cluster, shot_ids) for cluster in _select_changed(old.index, new.index)),
        tracks=tuple(map(_extract_changed_cues, old.tracks, new.tracks, strict=True)),
        baseline=_keep_if_changed(old.baseline, new.baseline),
        fingerprint=_keep_if_changed(old.fingerprint, new.fingerprint),
        audio_fingerprint=_keep_if_changed(old.audio_fingerprint, new.audio_fingerprint),
        waveform=_keep_if_changed(old.waveform, new.waveform),
    )


def _get_context(description: Description) -> object:
    """Return the values that determine how the segments and cues of `description` are written and read."""
    track_contexts = [(track.id, track.kind, track.language, track.vectors) for track in description.tracks]
    return description.media, description.span, description.tool, track_contexts


def _keep_if_changed[Value](old_value: Value, new_value: Value) -> Value | None:
    return None if new_value == old_value else new_value


def _select_changed[Part: Segment | Cluster](
    old_parts: tuple[Part, ...], new_parts: tuple[Part, ...]
) -> tuple[Part, ...]:
    old_part_by_id = {part.id: part for part in old_parts}
    return tuple(part for part in new_parts if part != old_part_by_id.get(part.id))


def _restrict_cluster(cluster: Cluster, shot_ids: Container[str]) -> Cluster:
    return Cluster(
        cluster.id,
        tuple(shot_id for shot_id in cluster.shot_ids if shot_id in shot_ids),
        tuple(_restrict_cluster(child, shot_ids) for child in cluster.clusters),
    )


def _extract_changed_cues(old: Track, new: Track) -> Track:
    # The reader sorts a track's cues, so in an unsorted track each depends on the others.
    is_sorted = new.cues == old.cues or all(cue.span.start <= later.span.start for cue, later in pairwise(new.cues))
    return replace(new, cues=_select_changed(old.cues, new.cues) if is_sorted else new.cues, vectors=None)
