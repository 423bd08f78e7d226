"""Chain the analysis stages: from frame features and audio levels to scenes, shot index, transitions and stretches."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mp7gen.analysis.audio_levels import AudioLevels
from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.analysis.shot_builder import SpanFunction, build_shots
from mp7gen.analysis.stretches import StretchDetector
from mp7gen.analysis.structure.scene_detection import collect_scene_evidence
from mp7gen.analysis.structure.scene_inference import compute_boundary_confidences, select_scene_ranges
from mp7gen.analysis.structure.shot_models import ShotModelSet
from mp7gen.analysis.structure.shot_trees import build_shot_trees, find_camera_setups
from mp7gen.analysis.transitions.boundary_detection import detect_boundaries
from mp7gen.analysis.transitions.shot_boundary import ShotBoundary
from mp7gen.common.log_support import log_duration
from mp7gen.fingerprint.fingerprinter import Fingerprinter
from mp7gen.model import Cluster, Group, Span, StretchKind, Transition, TransitionKind
from mp7gen.parallel.threads import MapFunction
from mp7gen.settings import Settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ContentAnalysis:
    """The parts of a description that are computed from the video's frames and audio."""

    scenes: tuple[Group, ...]
    scene_scores: tuple[tuple[Fraction, float], ...]  # see `Baseline`
    index: tuple[Cluster, ...]
    transitions: tuple[Transition, ...]
    stretches: list[tuple[Span, StretchKind]]
    fingerprint: bytes


def analyse_content(
    feature_batches: Iterable[FrameFeatures],
    fingerprinter: Fingerprinter,
    get_audio_levels: Callable[[], AudioLevels],
    *,
    aspect_ratio: float,
    get_span: SpanFunction,
    settings: Settings,
    on_shot_starts: Callable[[list[int], int], None] | None = None,
    map_function: MapFunction = map,
) -> ContentAnalysis:
    """Detect shots, transitions, stretches and scenes in `feature_batches`.

    `fingerprinter` must have received every frame by the time `feature_batches` is exhausted. `get_audio_levels` is
    called after that.

    `on_shot_starts` is called once per frame window, with the indices of the frames in it that start a shot and the
    index of its last frame.
    """
    stretch_detector = StretchDetector(aspect_ratio)

    def iter_feature_batches() -> Iterator[FrameFeatures]:
        """Yield `feature_batches`, passing each to the stretch detector."""
        for features in feature_batches:
            stretch_detector.add_frames(features)
            yield features

    def iter_windows() -> Iterator[tuple[FrameFeatures, list[ShotBoundary]]]:
        for features, boundaries in detect_boundaries(iter_feature_batches(), settings.shots):
            if on_shot_starts:
                start_frames = [int(features.frame_indices[boundary.frame]) for boundary in boundaries]
                on_shot_starts(start_frames, int(features.frame_indices[-1]))
            yield features, boundaries

    with log_duration(logger, "decoding and shot detection"):
        detected_shots = list(build_shots(iter_windows(), get_span, settings.motion_detail, map_function))
    shots = [detected.shot for detected in detected_shots]
    end_seconds = float(shots[-1].span.end_exclusive)
    stretches = [(get_span(first, stop), kind) for first, stop, kind in stretch_detector.iter_stretches(end_seconds)]
    stretches += [(span, StretchKind.CREDITS) for detected in detected_shots for span in detected.credits_spans]
    models = ShotModelSet([detected.model for detected in detected_shots])
    camera_setups = find_camera_setups(models)
    start_transition_kinds = [
        detected.start_boundary.kind if detected.start_boundary else TransitionKind.CUT for detected in detected_shots
    ]
    scene_scores = collect_scene_evidence(
        shots,
        start_transition_kinds,
        models,
        camera_setups,
        stretches,
        get_audio_levels(),
        max_gap_seconds=settings.scene_gap,
    ).compute_scores()
    shot_starts = [shot.span.start for shot in shots]
    confidences = compute_boundary_confidences(np.array([*shot_starts, end_seconds], float), scene_scores)
    ranges = select_scene_ranges(confidences, settings.scene_detail)
    logger.info("found %d shots in %d scenes", len(shots), len(ranges))
    gradual_boundaries = [
        detected.start_boundary
        for detected in detected_shots
        if detected.start_boundary and detected.start_boundary.first < detected.start_boundary.end
    ]
    scenes, index = build_shot_trees(shots, models, camera_setups, ranges)
    return ContentAnalysis(
        scenes=scenes,
        scene_scores=tuple(zip(shot_starts, scene_scores.tolist(), strict=True)),
        index=index,
        transitions=tuple(
            Transition(f"transition-{number}", get_span(boundary.first, boundary.end), boundary.kind)
            for number, boundary in enumerate(gradual_boundaries, 1)
        ),
        stretches=stretches,
        fingerprint=fingerprinter.finish_fingerprint(end_seconds),
    )
