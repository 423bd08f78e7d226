"""Collect the evidence for a scene boundary at each shot's start, and the rules that forbid or force one.

A filler shot consists of black, snow, colour bars or leader.
"""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mp7gen.analysis.audio_levels import AudioLevels
from mp7gen.analysis.structure import scene_features
from mp7gen.analysis.structure.scene_inference import compute_typical_scene_seconds
from mp7gen.analysis.structure.scene_weights import compute_scores
from mp7gen.analysis.structure.shot_merging import MergeNode
from mp7gen.analysis.structure.shot_models import ShotModelSet
from mp7gen.common.arrays import Array
from mp7gen.model import Shot, Span, StretchKind, TransitionKind

# For a recurring setup to link shots into one scene. A dialogue of four people with inserts needs this many.
MAX_SHOTS_BETWEEN_RECURRENCES = 6
# These precede a programme, whereas black and snow follow one.
PRE_ROLL_KINDS = {StretchKind.COLOUR_BARS, StretchKind.LEADER}
SETUP_DISTANCE_FLOOR, COLOUR_DISTANCE_FLOOR, TEXTURE_DISTANCE_FLOOR = 0.1, 0.1, 0.04  # Smaller distances are noise.
LOG_DISTANCE_SCALE = 3  # Brings the weights of distances to the scale of the others, as the fit penalises all alike.
GREYSCALE_TEXTURE_FACTOR = 1.5  # Texture makes up for the colour that the other features lack. Checked on compilations.
PACE_RADIUS, SHOT_SECONDS_RANGE = 3, (0.5, 30)


@dataclass(frozen=True)
class SceneEvidence:
    """The evidence that each shot starts a scene. Every array has one value per shot."""

    features: dict[str, Array]  # Named as in `scene_weights`.
    constraints: Array  # Infinity where a scene must start, minus infinity where none can, and 0 elsewhere.

    def compute_scores(self) -> Array:
        """Return each shot's score, rounded as it is stored in a description."""
        scores: Array = (compute_scores(self.features) + self.constraints).round(2)
        return scores


def _classify_filler_shots(shots: list[Shot], stretches: list[tuple[Span, StretchKind]]) -> list[StretchKind | None]:
    """Return a stretch kind for each shot whose keyframes are all in filler stretches, and None for the others."""
    kinds: list[StretchKind | None] = [None] * len(shots)
    keyframe_times = [keyframe.span.start for shot in shots for keyframe in shot.keyframes]
    kind_by_keyframe: list[StretchKind | None] = [None] * len(keyframe_times)
    for span, kind in stretches:
        if kind is not StretchKind.CREDITS:
            first, end = bisect_left(keyframe_times, span.start), bisect_left(keyframe_times, span.end_exclusive)
            kind_by_keyframe[first:end] = [kind] * (end - first)
    kind_iterator = iter(kind_by_keyframe)
    for shot_index, shot in enumerate(shots):
        shot_kinds = [next(kind_iterator) for _ in shot.keyframes]
        kinds[shot_index] = shot_kinds[-1] if shot_kinds and all(shot_kinds) else None
    return kinds


def _detect_setup_recurrences(
    shots: list[Shot], shot_indices: Array, camera_setups: list[MergeNode], max_gap_seconds: float
) -> Array:
    """Flag each of `shot_indices` whose start lies between two nearby shots of the same camera setup."""
    is_linked = np.zeros(len(shot_indices), bool)
    position_by_shot = {shot_index: position for position, shot_index in enumerate(shot_indices.tolist())}
    for setup in camera_setups:
        setup_shots = sorted(shot_index for shot_index in setup.iter_leaves() if shot_index in position_by_shot)
        for earlier, later in pairwise(setup_shots):
            gap_seconds = shots[later].span.start - shots[earlier].span.end_exclusive
            gap_shot_count = position_by_shot[later] - position_by_shot[earlier] - 1
            if gap_shot_count <= MAX_SHOTS_BETWEEN_RECURRENCES and gap_seconds <= max_gap_seconds:
                is_linked[position_by_shot[earlier] + 1 : position_by_shot[later] + 1] = True
    return is_linked


def _detect_rolling_credits(start_seconds: Array, stretches: list[tuple[Span, StretchKind]]) -> Array:
    """Flag each shot at `start_seconds` that has rolling credits."""
    credits_midpoints = [
        float(span.start + span.end_exclusive) / 2 for span, kind in stretches if kind is StretchKind.CREDITS
    ]
    return np.isin(np.arange(len(start_seconds)), np.searchsorted(start_seconds, credits_midpoints) - 1)


def _detect_continuations(flags: Array) -> Array:
    """Flag each shot if both it and the previous shot are set in `flags`."""
    return np.append(False, flags[1:] & flags[:-1])


def _measure_visual_features(
    models: ShotModelSet, shot_indices: Array, edge_seconds: Array, max_gap_seconds: float
) -> dict[str, Array]:
    """Compare the shots across each start. Shots more than `max_gap_seconds` apart do not count as one setup."""

    def compute_setup_distances(earlier: Array, later: Array) -> Array:
        distances = models.compute_distances(shot_indices[earlier], shot_indices[later])
        return np.where(edge_seconds[later] - edge_seconds[earlier + 1] <= max_gap_seconds, distances, np.inf)

    setup_distances = scene_features.compute_crossing_distances(len(shot_indices), compute_setup_distances)
    colour_distances, texture_distances = (
        scene_features.compute_row_crossing_distances(rows[shot_indices]) for rows in models.location_features
    )
    log_distances = {
        "setup": scene_features.measure_discontinuity(setup_distances, SETUP_DISTANCE_FLOOR),
        "colour": scene_features.measure_dissimilarity(colour_distances, COLOUR_DISTANCE_FLOOR),
        "texture": scene_features.measure_dissimilarity(texture_distances, TEXTURE_DISTANCE_FLOOR),
    }
    if models.is_greyscale:
        log_distances["texture"] *= GREYSCALE_TEXTURE_FACTOR
    features = {name: LOG_DISTANCE_SCALE * values for name, values in log_distances.items()}
    features["source_change"] = scene_features.measure_source_change(setup_distances, is_greyscale=models.is_greyscale)
    return features


def _measure_pace(edge_seconds: Array) -> Array:
    """Return the log of the nearby shots' length over the typical scene's. Where cuts are rare, more start a scene."""
    log_seconds = np.log(np.diff(edge_seconds).clip(*SHOT_SECONDS_RANGE))
    typical_shot_seconds = compute_typical_scene_seconds(edge_seconds[-1] - edge_seconds[0]) / 10
    pace: Array = scene_features.compute_moving_mean(log_seconds, PACE_RADIUS) - np.log(typical_shot_seconds)
    return pace


def _find_scene_first_shots(shot_indices: Array, filler_kinds: list[StretchKind | None]) -> list[int]:
    """Return where a scene would start for each of `shot_indices`: at the pre-roll before it, or else at the shot."""
    return [0] + [
        next((index for index in range(earlier, later) if filler_kinds[index] in PRE_ROLL_KINDS), later)
        for earlier, later in pairwise(shot_indices.tolist())
    ]


def collect_scene_evidence(
    shots: list[Shot],
    start_transition_kinds: list[TransitionKind],
    models: ShotModelSet,
    camera_setups: list[MergeNode],
    stretches: list[tuple[Span, StretchKind]],
    audio_levels: AudioLevels,
    *,
    max_gap_seconds: float,
) -> SceneEvidence:
    """Return the evidence that each of `shots` starts a scene. Filler shots are attached to an adjacent scene."""
    filler_kinds = _classify_filler_shots(shots, stretches)
    shot_indices = np.flatnonzero([kind is None for kind in filler_kinds])
    constraints = np.full(len(shots), -np.inf)
    if len(shot_indices) < 2:
        return SceneEvidence({"bias": np.ones(len(shots))}, constraints)
    preceding_fillers = [[], *(filler_kinds[earlier + 1 : later] for earlier, later in pairwise(shot_indices))]
    transition_kinds = [TransitionKind.CUT, *(start_transition_kinds[shot_index] for shot_index in shot_indices[1:])]
    follows_filler = np.array([bool(kinds) for kinds in preceding_fillers])
    is_fade = np.array([kind is TransitionKind.FADE for kind in transition_kinds]) | follows_filler
    is_other_gradual = np.array([kind is not TransitionKind.CUT for kind in transition_kinds]) & ~is_fade
    start_seconds = np.array([float(shots[shot_index].span.start) for shot_index in shot_indices])
    edge_seconds = np.append(start_seconds, float(shots[shot_indices[-1]].span.end_exclusive))
    has_credits = _detect_rolling_credits(start_seconds, stretches)
    features = _measure_visual_features(models, shot_indices, edge_seconds, max_gap_seconds) | {
        "bias": np.ones(len(shot_indices)),
        "transition": scene_features.discount_repeated_events(is_fade)
        + scene_features.discount_repeated_events(is_other_gradual) / 2,
        "audio": scene_features.measure_audio_break(*audio_levels.measure_levels_and_changes(start_seconds)),
        "pace": _measure_pace(edge_seconds),
        "continued_cards": _detect_continuations(has_credits | models.is_dark_card[shot_indices]),
    }
    is_within_recurrence = _detect_setup_recurrences(shots, shot_indices, camera_setups, max_gap_seconds)
    is_forbidden = is_within_recurrence | _detect_continuations(has_credits)
    is_forced = np.array([any(kind is not StretchKind.BLACK for kind in kinds) for kinds in preceding_fillers])
    first_shots = _find_scene_first_shots(shot_indices, filler_kinds)
    constraints[first_shots[1:]] = np.select([is_forced, is_forbidden], [np.inf, -np.inf], 0)[1:]
    return SceneEvidence(
        {name: np.bincount(first_shots, values, len(shots)) for name, values in features.items()}, constraints
    )
