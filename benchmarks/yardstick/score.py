"""Score mp7gen or another tool on a directory of labelled videos. The last line printed is the metrics as JSON."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from statistics import fmean
from urllib.parse import unquote

import peers
from description import find_segments, parse_clusters, parse_motions, parse_span, run_describe
from media import get_ground_truth_path, list_videos
from scene_measures import compute_coverage_f_score, compute_mean_iou

TOLERANCE_FRAMES = 2.5


def iter_labelled_videos(directory: Path, key: str) -> Iterator[tuple[Path, dict]]:
    """Yield (video, ground truth) for each video in `directory` whose ground truth has `key`."""
    for video in list_videos(directory):
        if get_ground_truth_path(video).exists() and key in (
            ground_truth := json.loads(get_ground_truth_path(video).read_text())
        ):
            yield video, ground_truth


def compute_ratio(numerator: float, denominator: float) -> float | None:
    return round(numerator / denominator, 3) if denominator else None


def compute_f1(true_positives: float, false_positives: float, false_negatives: float) -> float | None:
    return compute_ratio(2 * true_positives, 2 * true_positives + false_positives + false_negatives)


def pair_times_with_spans(
    times: list[float], spans: list[list[float]], tolerance_seconds: float
) -> tuple[dict[int, float], list[float]]:
    """Pair `times` with `spans` one to one, first within a tenth of `tolerance_seconds` and then within all of it.

    Return the paired time by span index, and the unpaired times.
    """
    unpaired = sorted(times)
    paired: dict[int, float] = {}
    for tolerance in (tolerance_seconds / 10, tolerance_seconds):
        for span_index, (start, end) in sorted(enumerate(spans), key=lambda item: item[1][1]):
            candidates = [time for time in unpaired if start - tolerance <= time <= end + tolerance]
            if candidates and span_index not in paired:
                paired[span_index] = candidates[0]
                unpaired.remove(candidates[0])
    return paired, unpaired


def score_shots(directory: Path, tool: str) -> dict:
    """Score the shot boundaries that `tool` detects, and the kind and extent of its gradual transitions."""
    counts: Counter = Counter()
    for video, ground_truth in iter_labelled_videos(directory, "transitions"):
        detected_graduals = []
        if tool in ("mp7gen", "watershed"):
            root = run_describe(video, *(("--shots", tool) if tool == "watershed" else ()))
            detected = [parse_span(shot)[0] for shot in find_segments(root, "shot")[1:]]
            detected_graduals = [
                (k, parse_span(s)) for k in ("dissolve", "fade", "wipe", "gradual") for s in find_segments(root, k)
            ]
        else:
            detected = peers.SHOT_DETECTORS[tool](video)
        frame_seconds, expected = 1 / ground_truth["fps"], ground_truth["transitions"]
        tolerance_seconds = TOLERANCE_FRAMES * frame_seconds
        paired, unpaired = pair_times_with_spans(detected, [t["seconds"] for t in expected], tolerance_seconds)
        # A fade may be reported as its two halves, and some spans have no single correct answer.
        ignored_spans = ground_truth.get("unclear", []) + [t["seconds"] for t in expected if t["kind"] == "fade"]
        false_positives = [
            t
            for t in unpaired
            if not any(a - tolerance_seconds <= t <= b + tolerance_seconds for a, b in ignored_spans)
        ]
        for index, transition in enumerate(expected):
            group = "cut" if transition["kind"] == "cut" else "gradual"
            start, end = transition["seconds"]
            counts[group] += 1
            if index in paired:
                counts[f"{group} found"] += 1
                counts["exact"] += group == "cut" and abs(paired[index] - start) < frame_seconds / 2
            if group == "gradual":
                overlaps = [
                    ((min(b, end) - max(a, start)) / (max(b, end) - min(a, start)), k)
                    for k, (a, b) in detected_graduals
                ]
                overlap, kind = max([(0, ""), *overlaps])
                counts["correct kind and extent"] += overlap >= 0.5 and transition["kind"] in (kind, "gradual")
        counts["false"] += len(false_positives)
        gradual_spans = ignored_spans + [t["seconds"] for t in expected if t["kind"] != "cut"]
        counts["detected graduals"] += len(detected_graduals)
        counts["correct detected graduals"] += sum(
            any(a < end and start < b for start, end in gradual_spans) for _, (a, b) in detected_graduals
        )
        missed = [f"{t['kind']}@{t['seconds'][0]:.2f}" for i, t in enumerate(expected) if i not in paired]
        print(
            f"{video.name}: {len(paired)}/{len(expected)}; missed {missed}; "
            f"wrong {[round(float(t), 2) for t in false_positives]}"
        )
    detected_count, expected_count = counts["cut found"] + counts["gradual found"], counts["cut"] + counts["gradual"]
    return {
        "f1": compute_f1(detected_count, counts["false"], expected_count - detected_count),
        "precision": compute_ratio(detected_count, detected_count + counts["false"]),
        "cut_recall": compute_ratio(counts["cut found"], counts["cut"]),
        "gradual_recall": compute_ratio(counts["gradual found"], counts["gradual"]),
        "cuts_frame_exact": compute_ratio(counts["exact"], counts["cut found"]),
        "gradual_kind_and_extent": compute_ratio(counts["correct kind and extent"], counts["gradual"]),
        "gradual_precision": compute_ratio(counts["correct detected graduals"], counts["detected graduals"]),
        "cuts": counts["cut"],
        "graduals": counts["gradual"],
    }


def score_structure(directory: Path, _: str) -> dict:
    """Score the table of contents by scene boundary F1, and the index by F1 over pairs of shots of one set-up."""
    scene_confusion: Counter = Counter()
    index_confusion: Counter = Counter()
    for video, ground_truth in iter_labelled_videos(directory, "shots"):
        root = run_describe(video)
        cluster_by_shot_id = parse_clusters(root)
        assignments = []
        for shot in ground_truth["shots"]:
            scene_id, shot_id = (
                [s.get("id") for s in find_segments(root, term) if parse_span(s)[0] <= shot["middle"]][-1]
                for term in ("scene", "shot")
            )
            assignments.append((shot, scene_id, cluster_by_shot_id.get(shot_id, shot_id)))
        for (a, scene_a, _), (b, scene_b, _) in pairwise(assignments):
            scene_confusion[a["scene"] != b["scene"], scene_a != scene_b] += 1
        for (a, _, cluster_a), (b, _, cluster_b) in combinations(assignments, 2):
            index_confusion[a["setup"] == b["setup"], cluster_a == cluster_b] += 1
    return {
        name: compute_f1(confusion[True, True], confusion[False, True], confusion[True, False])
        for name, confusion in (("scene_f1", scene_confusion), ("index_f1", index_confusion))
    }


def score_scenes(directory: Path, _: str) -> dict:
    """Score the top level of the table of contents. Coverage is counted in the labelled shots, or else in mp7gen's."""
    metrics = defaultdict(list)
    for video, ground_truth in iter_labelled_videos(directory, "scene_starts"):
        root, expected = run_describe(video), ground_truth["scene_starts"]
        scene_spans, shot_spans = (
            [parse_span(segment) for segment in find_segments(root, term)] for term in ("scene", "shot")
        )
        starts, end = [start for start, _ in scene_spans], scene_spans[-1][1]
        cuts = [t["seconds"][0] for t in ground_truth.get("transitions", [])] or [start for start, _ in shot_spans[1:]]
        metrics["coverage_f"].append(
            compute_coverage_f_score(starts, expected, [fmean(shot) for shot in pairwise([0, *cuts, end])])
        )
        metrics["mean_iou"].append(compute_mean_iou(starts, expected, end))
        metrics["detected_to_expected_ratio"].append(len(starts) / len(expected))
        print(f"{video.name}: starts at {[round(t) for t in starts]}, against {[round(t) for t in expected]}")
    return {name: round(fmean(values), 3) for name, values in metrics.items()}


def score_camera_motion(directory: Path, _: str) -> dict:
    """Score generated videos by per-frame F1 averaged over motions, and real clips by their main motion."""
    confusion_by_motion: dict[str, Counter] = defaultdict(Counter)
    boundary_counts: Counter = Counter()
    for video, ground_truth in iter_labelled_videos(directory, "phases"):
        root, fps = run_describe(video), ground_truth["fps"]
        micro_segments = [(parse_span(m), parse_motions(m)) for m in find_segments(root, "microsegment")]
        for phase in ground_truth["phases"]:
            for frame in range(phase["frames"][0] + 3, phase["frames"][1] - 3):
                detected_motions = next(
                    (names for (a, b), names in micro_segments if a <= (frame + 0.5) / fps < b), set()
                )
                for name in detected_motions | set(phase["motions"]):
                    confusion_by_motion[name][name in phase["motions"], name in detected_motions] += 1
        expected = [[p["frames"][0] / fps] * 2 for p in ground_truth["phases"] if not p["starts_shot"]]
        cuts = [p["frames"][0] / fps for p in ground_truth["phases"] if p["starts_shot"]]
        paired, unpaired = pair_times_with_spans(
            [a for (a, _), _ in micro_segments if min(abs(a - c) for c in cuts) > 0.1], expected, 0.25
        )
        boundary_counts.update(correct=len(paired), false=len(unpaired), missed=len(expected) - len(paired))
    real_clip_results = []
    for video, ground_truth in iter_labelled_videos(directory, "main_motion"):
        fraction_by_motion: Counter = Counter()
        parts = [(parse_span(m), parse_motions(m)) for m in find_segments(run_describe(video), "microsegment")]
        for (start, end), names in parts:
            fraction_by_motion.update(dict.fromkeys(names, (end - start) / (parts[-1][0][1] - parts[0][0][0])))
        main_motion = ground_truth["main_motion"]
        competing_motions = [
            name
            for name in fraction_by_motion
            if name != main_motion and ("Fixed" in (name, main_motion) or name[:3] == main_motion[:3])
        ]
        real_clip_results.append(
            fraction_by_motion[main_motion] >= ground_truth["at_least"]
            and all(fraction_by_motion[name] < fraction_by_motion[main_motion] for name in competing_motions)
        )
        print(
            f"{video.name}: expected {ground_truth['main_motion']}, "
            f"got { {k: round(v, 2) for k, v in fraction_by_motion.items()} }"
        )
    f1_by_motion = {
        name: compute_f1(c[True, True], c[False, True], c[True, False])
        for name, c in sorted(confusion_by_motion.items())
    }
    print(f1_by_motion)
    return {
        "motion_f1": compute_ratio(sum(f1_by_motion.values()), len(f1_by_motion)),
        "microsegment_f1": compute_f1(boundary_counts["correct"], boundary_counts["false"], boundary_counts["missed"]),
        "real_clips_right": compute_ratio(sum(real_clip_results), len(real_clip_results)),
    }


def ingest_and_match(
    queries: list[Path], stored_videos: list[Path], match_options: list[str], ingest_options: Sequence[str]
) -> list[list[dict]]:
    """Ingest `stored_videos` into a temporary store, and return the matches of each query."""
    with tempfile.TemporaryDirectory() as store_directory:
        command = ["mp7gen", "ingest", *stored_videos, "--store", store_directory, *ingest_options]
        if subprocess.call(command, stdout=subprocess.DEVNULL) not in (0, 3):
            raise SystemExit("mp7gen ingest failed")
        command = ["mp7gen", "match", *queries, "--store", store_directory, "--json", *match_options]
        result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if result.returncode not in (0, 1):
        raise SystemExit(f"mp7gen match: exit {result.returncode}")
    return [json.loads(line)["matches"] for line in result.stdout.splitlines()]


def score_matching(directory: Path, tool: str, ingest_options: Sequence[str] = ()) -> dict:
    """Score `tool` on the queries in `directory`.

    A query is "found" if its first match is the expected video, and "placed" if the time is also within 0.5 s. "false"
    counts the answers that name a wrong video.
    """
    ground_truth = json.loads((directory / "truth.json").read_text())
    video_by_name = {Path(path).name: Path(path) for path in ground_truth["store"]}
    paths = [directory / q["query"] for q in ground_truth["queries"]]
    if tool in peers.MATCHERS:
        expected_videos = [video_by_name.get(q["video"]) for q in ground_truth["queries"]]
        answers = [
            peers.MATCHERS[tool](p, list(video_by_name.values()), r)
            for p, r in zip(paths, expected_videos, strict=True)
        ]
    else:
        answers = ingest_and_match(
            paths, list(video_by_name.values()), ["--method", "cauchy"] if tool == "cauchy" else [], ingest_options
        )
    counts_by_group: dict[str, Counter] = defaultdict(Counter)
    false_match_count = 0
    for query, matches in zip(ground_truth["queries"], answers, strict=True):
        names = [Path(unquote(m["video"])).name for m in matches]
        false_match_count += any(name != query["video"] for name in names)
        if query["video"]:
            is_found = names[:1] == [query["video"]]
            is_aligned = (
                is_found
                and abs(matches[0]["start"] - query["start"] - matches[0]["query_start"] * query["speed"]) <= 0.5
            )
            for group in ("all", query["alteration"], f"{query['seconds']} s"):
                counts_by_group[group].update(queries=1, found=int(is_found), placed=int(is_aligned))
    for group, count in sorted(counts_by_group.items()):
        print(f"{group:14} found {count['found']}/{count['queries']}, placed {count['placed']}")
    fractions = {
        key: compute_ratio(counts_by_group["all"][key], counts_by_group["all"]["queries"])
        for key in ("found", "placed")
    }
    return {**fractions, "false": false_match_count, "queries": len(paths)}


SCORERS = {
    "shots": score_shots,
    "scenes": score_scenes,
    "structure": score_structure,
    "camera": score_camera_motion,
    "match": score_matching,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=SCORERS)
    parser.add_argument("directory", type=Path)
    parser.add_argument(
        "--tool", default="mp7gen", choices=["mp7gen", "watershed", "cauchy", *peers.SHOT_DETECTORS, *peers.MATCHERS]
    )
    args = parser.parse_args()
    print(json.dumps(SCORERS[args.job](args.directory, args.tool)))


if __name__ == "__main__":
    main()
