"""Reproduce Kim's table 1 on real footage: modified Hausdorff distances to matching and other shots, by 3 measures.

    python benchmarks/kim_table.py ../shared/footage

The animated and the live-action videos of `edited/` stand for the paper's two sequences. Every shot that is long enough
gives a query from its middle, of the paper's length. Distances are divided by the query's largest, and then averaged.
"""

import argparse
from pathlib import Path

import numpy as np

import mp7gen
from mp7gen.analysis.keyframe_selection import KeyframeSelector
from mp7gen.descriptors.yuv_histograms import compute_yuv_histograms
from mp7gen.identify import cauchy
from mp7gen.identify.results import Candidates, Measure
from mp7gen.video.video_reader import VideoReader

ANIMATED_PREFIXES = "big-buck-bunny", "megamind", "sintel"
# For each of the paper's sequences: the query length in frames, and the accuracy ratios.
PAPER_RESULTS = {
    "animation": (14, {Measure.EUCLIDEAN: 7.286, Measure.DIVERGENCE: 8.417, Measure.CAUCHY: 13.864}),
    "real": (22, {Measure.EUCLIDEAN: 6.926, Measure.DIVERGENCE: 8.929, Measure.CAUCHY: 13.667}),
}


def iter_shots_and_queries(path, query_frame_count):
    """Yield the keyframe histograms of each shot and of its query. The query is None if the shot is too short."""
    with VideoReader(path) as video:
        batches = [
            (batch.seconds, compute_yuv_histograms(batch.luma, batch.chroma)) for batch in video.decode_batches()
        ]
    seconds, frame_histograms = (np.concatenate(column) for column in zip(*batches, strict=True))
    for shot in cauchy.iter_keyframe_sequences(mp7gen.describe(path), Candidates.SHOTS):
        shot_frames = np.flatnonzero((seconds >= shot.start) & (seconds < shot.end))
        if len(shot_frames) < query_frame_count:
            yield shot.histograms, None
            continue
        first, *rest = shot_frames[(len(shot_frames) - query_frame_count) // 2 :][:query_frame_count]
        later_keyframes = KeyframeSelector(frame_histograms[first], seconds[first]).select_keyframes(
            frame_histograms[rest], seconds[rest]
        )
        yield shot.histograms, frame_histograms[[first, *(rest[frame] for frame in later_keyframes)]]


def measure_distances(shots, measure):
    """Return the mean distances to matching (A) and other shots (B), and the nearest-shot accuracy."""
    stored_histograms = np.concatenate([keyframes for keyframes, _ in shots])
    edges = np.cumsum([0, *(len(keyframes) for keyframes, _ in shots)])
    rows = []
    for shot_index, (_, query) in enumerate(shots):
        if query is not None:
            distances = cauchy.compute_hausdorff_distances(
                query, stored_histograms, edges[:-1], edges[1:], measure, np.inf
            )
            distances /= distances.max()
            rows.append(
                (distances[shot_index], np.delete(distances, shot_index).mean(), distances.argmin() == shot_index)
            )
    return np.mean(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    videos = sorted(path for path in (parser.parse_args().footage / "edited").iterdir() if path.suffix != ".json")
    print("| Sequence | Measure | Matching (A) | Non-matching (B) | Ratio (B/A) | Kim's ratio | Own shot nearest |")
    print("|---|---|---|---|---|---|---|")
    for name, (query_frame_count, ratios) in PAPER_RESULTS.items():
        sequence_videos = [path for path in videos if path.name.startswith(ANIMATED_PREFIXES) == (name == "animation")]
        shots = [shot for path in sequence_videos for shot in iter_shots_and_queries(path, query_frame_count)]
        label = f"{name}, {len(shots)} shots, {sum(query is not None for _, query in shots)} queries"
        for measure, paper_ratio in ratios.items():
            matching, non_matching, accuracy = measure_distances(shots, measure)
            print(
                f"| {label} | {measure} | {matching:.3f} | {non_matching:.3f} | "
                f"{non_matching / matching:.1f} | {paper_ratio:.1f} | {accuracy:.2f} |"
            )


if __name__ == "__main__":
    main()
