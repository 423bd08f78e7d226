"""Fit the weights of the evidence for scene boundaries, and score each film with weights fitted on the other videos.

    python benchmarks/scene_weights.py ../shared/footage WORK [--compilations SETS/compilations] [--described DIR]

Each video's features are cached in WORK; delete it after changing a feature. A film is scored again with the tracks
of DIR/NAME.xml, its description with `--recognise all`, if that exists.
"""

import argparse
import json
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from yardstick.scene_measures import compute_coverage_f_score, compute_mean_iou

import mp7gen
from mp7gen.analysis import content_analysis
from mp7gen.analysis.structure import scene_inference
from mp7gen.analysis.structure.scene_detection import SceneEvidence
from mp7gen.analysis.structure.scene_weights import FITTED_WEIGHTS, compute_scores
from mp7gen.analysis.structure.track_features import measure_track_features

L2_PENALTY, BIAS_L2_PENALTY = 0.5, 0.05
COMPILATION_WEIGHT = 0.25  # Their boundaries are easier than a film's.
NEWTON_STEPS = 6
DETAILS = 0.5, 1, 2, 3

type Weights = dict[str, float]


@dataclass(frozen=True)
class LabelledVideo:
    name: str
    is_film: bool
    edge_seconds: np.ndarray
    evidence: SceneEvidence
    expected_starts: list[float]
    shot_middles: list[float]  # Of the labelled shots, or else of the detected ones.

    def add_track_features(self, description: mp7gen.Description) -> LabelledVideo:
        features = self.evidence.features | measure_track_features(description, self.edge_seconds)
        return replace(self, evidence=replace(self.evidence, features=features))

    def compute_scores(self, weights: Weights) -> np.ndarray:
        return compute_scores(self.evidence.features, weights)


def describe_with_evidence(video: Path) -> tuple[mp7gen.Description, SceneEvidence]:
    with patch.object(content_analysis, "collect_scene_evidence", wraps=content_analysis.collect_scene_evidence) as spy:
        description = mp7gen.describe(video, threads=1)
    return description, content_analysis.collect_scene_evidence(*spy.call_args.args, **spy.call_args.kwargs)


def load_videos(directory: Path, work_directory: Path, *, is_film: bool) -> Iterator[LabelledVideo]:
    """Yield each video with labelled scenes in the subdirectories of `directory`."""
    for truth_path in sorted(directory.glob("*/*.truth.json")):
        truth, video = json.loads(truth_path.read_text()), truth_path.with_suffix("").with_suffix("")
        if "scene_starts" not in truth:
            continue
        name = video.stem if is_film else f"{video.parent.name}-{video.stem}"
        if not (cache_path := work_directory / f"{name}.pickle").exists():
            cache_path.write_bytes(pickle.dumps(describe_with_evidence(video)))
        description, evidence = pickle.loads(cache_path.read_bytes())
        edges = np.array([*(shot.span.start for shot in description.shots), description.span.end_exclusive], float)
        cuts = [transition["seconds"][0] for transition in truth.get("transitions", [])] or edges[1:-1]
        middles = np.convolve([0, *cuts, edges[-1]], [0.5, 0.5], "valid").tolist()
        labelled_video = LabelledVideo(name, is_film, edges, evidence, truth["scene_starts"], middles)
        yield labelled_video.add_track_features(description)


def compute_gradient(videos: list[LabelledVideo], names: list[str], weights: Weights) -> np.ndarray:
    """Return the gradient of the labels' penalised negative log likelihood, for the weights in `names`.

    It omits `source_change`, which would explain the compilations alone and leave only three films for the fit.
    """
    gradient = np.array([(BIAS_L2_PENALTY if name == "bias" else L2_PENALTY) * weights[name] for name in names])
    for video in videos:
        constraints, features = video.evidence.constraints, video.evidence.features
        candidates = np.union1d(0, np.flatnonzero(constraints > -np.inf))
        edge_seconds = video.edge_seconds[[*candidates, -1]]
        scores = (video.compute_scores(weights | {"source_change": 0}) + constraints)[candidates]
        residuals = scene_inference.compute_scene_probabilities(edge_seconds, scores).sum(axis=1)
        residuals[np.unique(abs(edge_seconds[:-1, None] - video.expected_starts).argmin(axis=0))] -= 1
        rows = np.array([features.get(name, np.zeros(len(constraints)))[candidates] for name in names])
        gradient += (1 if video.is_film else COMPILATION_WEIGHT) * rows @ residuals
    return gradient


def fit_weights(videos: list[LabelledVideo]) -> Weights:
    """Fit the weights in `FITTED_WEIGHTS`, by Newton's method on a convex loss."""
    names = list(FITTED_WEIGHTS)

    def compute_gradient_at(values: np.ndarray) -> np.ndarray:
        return compute_gradient(videos, names, dict(zip(names, values, strict=True)))

    values = np.array([-3.0 * (name == "bias") for name in names])
    for _ in range(NEWTON_STEPS):
        gradient = compute_gradient_at(values)
        hessian = [(compute_gradient_at(values + 1e-4 * unit) - gradient) / 1e-4 for unit in np.eye(len(names))]
        step = np.linalg.solve(hessian, gradient)
        values -= step / max(abs(step).max(), 1)
    return dict(zip(names, values.round(1).tolist(), strict=True))


def score_video(video: LabelledVideo, weights: Weights, detail: float = 1) -> tuple[float, float, int]:
    """Return the F score, the mean IoU and the number of scenes."""
    scores = video.compute_scores(weights) + video.evidence.constraints
    confidences = scene_inference.compute_boundary_confidences(video.edge_seconds, scores)
    starts = [video.edge_seconds[first] for first, _ in scene_inference.select_scene_ranges(confidences, detail)]
    return (
        compute_coverage_f_score(starts, video.expected_starts, video.shot_middles),
        compute_mean_iou(starts, video.expected_starts, video.edge_seconds[-1]),
        len(starts),
    )


def print_scores(label: str, videos: list[LabelledVideo], weights_by_video: list[Weights], detail: float = 1) -> None:
    rows = [score_video(video, weights, detail) for video, weights in zip(videos, weights_by_video, strict=True)]
    cells = (f"{video.name} {row[0]:.2f}, {row[1]:.2f}, {row[2]}" for video, row in zip(videos, rows, strict=True))
    mean_f, mean_iou, _ = np.mean(rows, axis=0)
    print(f"{label}: F {mean_f:.3f}, IoU {mean_iou:.3f} | {' | '.join(cells)}", flush=True)


def omit_video(videos: list[LabelledVideo], name: str) -> list[LabelledVideo]:
    return [video for video in videos if video.name != name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--compilations", type=Path)
    parser.add_argument("--described", type=Path)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    films = list(load_videos(args.footage, args.work, is_film=True))
    compilations = list(load_videos(args.compilations, args.work, is_film=False)) if args.compilations else []
    weights = fit_weights(films + compilations)
    print("fitted on all:", weights)
    held_out_weights = [fit_weights(omit_video(films, film.name) + compilations) for film in films]
    print_scores("held out", films, held_out_weights)
    for detail in DETAILS:
        print_scores(f"as shipped, detail {detail}", films, [FITTED_WEIGHTS] * len(films), detail)
        if compilations:
            print_scores(f"as shipped, detail {detail}", compilations, [FITTED_WEIGHTS] * len(compilations), detail)
    for film, film_weights in zip(films, held_out_weights, strict=True):
        if args.described and (path := args.described / f"{film.name}.xml").exists():
            recognised_film = film.add_track_features(mp7gen.read(path))
            print_scores("held out, with recognition", [recognised_film], [film_weights])
            print_scores("as shipped, with recognition", [recognised_film], [FITTED_WEIGHTS])


if __name__ == "__main__":
    main()
