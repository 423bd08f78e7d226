"""Detect a description's scenes again from its stored scores and its tracks, and keep the manually edited ones."""

from dataclasses import replace

import numpy as np

from mp7gen.analysis.structure.scene_inference import compute_boundary_confidences, select_scene_ranges
from mp7gen.analysis.structure.scene_weights import compute_scores
from mp7gen.analysis.structure.track_features import measure_track_features
from mp7gen.editing.merge.boundary_merge import (
    build_scene_protection_test,
    replace_unprotected_scenes,
    snap_scenes_to_shots,
)
from mp7gen.editing.restructuring import apply_boundaries, can_edit_boundaries
from mp7gen.model import Baseline, Boundary, Description, baseline
from mp7gen.model.chapters import has_chapter_scenes
from mp7gen.settings import Settings


def has_scene_scores(description: Description) -> bool:
    """Return whether the scenes of `description` can be detected again without its video."""
    recorded = description.baseline
    return bool(recorded and recorded.scene_scores and not recorded.inherited) and can_edit_boundaries(description)


def _detect_scene_boundaries(description: Description, recorded: Baseline) -> list[Boundary]:
    times, scores = zip(*recorded.scene_scores, strict=True)
    edge_seconds = np.array([*times, description.span.end_exclusive], float)
    track_scores = compute_scores(measure_track_features(description, edge_seconds))
    confidences = compute_boundary_confidences(edge_seconds, np.array(scores) + track_scores)
    ranges = select_scene_ranges(confidences, Settings.from_pairs(description.settings).scene_detail)
    return [Boundary(times[first], confidence=float(confidences[first])) for first, _ in ranges[1:]]


def refresh_scenes(description: Description) -> Description:
    """Return `description` with the scenes that its `scene-detail` setting and its current tracks give.

    A scene that a person edited, titled or annotated keeps both of its boundaries. A scene keeps its id if its start
    does not change. A description with chapters, or without scene scores, is returned as it is.
    """
    recorded = description.baseline
    if not (recorded and has_scene_scores(description)) or has_chapter_scenes(description):
        return description
    shots, scenes = baseline.extract_boundaries(description)
    is_protected = build_scene_protection_test(description, scenes, recorded)
    id_by_time = {scene.time: scene.id for scene in scenes}
    detected_by_time = {
        scene.time: replace(scene, id=id_by_time.get(scene.time))
        for scene in snap_scenes_to_shots(_detect_scene_boundaries(description, recorded), shots)
        if not is_protected(scene.time)
    }
    new_scenes = replace_unprotected_scenes(scenes, detected_by_time.values(), is_protected)
    result = apply_boundaries(description, shots, new_scenes)
    applied_scenes = (scene for scene in baseline.extract_boundaries(result)[1] if scene.time in detected_by_time)
    baseline_scenes = replace_unprotected_scenes(recorded.scenes, applied_scenes, is_protected)
    return replace(result, baseline=replace(result.baseline or recorded, scenes=tuple(baseline_scenes)))
