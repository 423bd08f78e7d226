"""Measure whether manual edits stay with their frames when a real video is replaced by another version.

    python benchmarks/version_edits.py WORK VIDEO...

Each video gets a title on every shot and manual cuts at random frames. It is then trimmed, cut, extended, reordered,
converted to another frame rate or sped up, with a different grade, and the edits are merged into its new description.
An edit is correct if it is on the shot with its frames, or for a cut within one frame of its own; if its footage was
removed, it must be named in a note. It is "named" if that happened although the footage remains.
"""

import argparse
from collections import Counter
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np

import mp7gen
from mp7gen.editing.merge.manual_edits import merge_manual_edits
from mp7gen.editing.merge.version_identity import is_same_footage
from mp7gen.editing.segment_mapping import format_earlier_version_prefix

FRAME_SIZE, FRAME_RATE = (160, 96), 24
MAX_FRAME_COUNT, MANUAL_CUT_COUNT = 1440, 6
MIN_REMAINING_FRAMES = 6  # a shot with fewer may be named or kept


def read_frames(path):
    with av.open(str(path)) as container:
        frames = islice(container.decode(video=0), MAX_FRAME_COUNT)
        return [frame.to_ndarray(width=FRAME_SIZE[0], height=FRAME_SIZE[1], format="rgb24") for frame in frames]


def describe_frames(path, frames, rate):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=rate, width=FRAME_SIZE[0], height=FRAME_SIZE[1], bit_rate=300_000)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return mp7gen.describe(path, uri=path.name, threads=1)


def plan_versions(rng, frame_count):
    """Return {name: (the original's index of each frame, or -1 for added footage; frame rate)}."""
    indices = np.arange(frame_count)
    first, second, third = (int(frame_count * rng.uniform(start, start + 0.08)) for start in (0.15, 0.4, 0.7))
    without_passage = np.r_[indices[:first], indices[second:]]
    return {
        "trimmed": (indices[first:third], FRAME_RATE),
        "cut": (without_passage, FRAME_RATE),
        "inserted": (np.r_[indices[:second], np.full(3 * FRAME_RATE, -1), indices[second:]], FRAME_RATE),
        "moved": (np.r_[indices[:first], indices[second:third], indices[first:second], indices[third:]], FRAME_RATE),
        "30 fps": (np.arange(first, frame_count, FRAME_RATE / 30).astype(int).clip(max=frame_count - 1), 30),
        "PAL": (without_passage, 25),
    }


def add_edits(rng, path):
    shot_starts = np.array([shot.span.start * FRAME_RATE for shot in mp7gen.read(path).shots], int)
    for frame_index in rng.choice(int(mp7gen.read(path).span.duration * FRAME_RATE), MANUAL_CUT_COUNT, replace=False):
        if np.abs(shot_starts - frame_index).min() > FRAME_RATE / 2:
            mp7gen.edit(path, "split", Fraction(int(frame_index), FRAME_RATE))
            shot_starts = np.r_[shot_starts, frame_index]
    for shot in mp7gen.read(path).shots:
        mp7gen.edit(path, "title", shot.id, f"[{shot.id}]")
    return mp7gen.read(path)


def classify_edits(old, merged, source_indices, rate):
    """Yield (kind of edit, outcome) for each title and manual cut of `old`."""
    notes = "\n".join(merged.metadata.annotations)
    cut_indices = np.array([round(shot.span.start * rate) for shot in merged.shots if shot.confirmed])
    for shot in old.shots:
        start, end = shot.span.start * FRAME_RATE, shot.span.end_exclusive * FRAME_RATE
        is_from_shot = (source_indices >= int(start)) & (source_indices < int(end))
        target = next((other for other in merged.shots if shot.title in (other.title, *other.annotations)), None)
        if target:
            target_mask = is_from_shot[round(target.span.start * rate) : round(target.span.end_exclusive * rate)]
            is_correct = 2 * target_mask.sum() >= min(len(target_mask), is_from_shot.sum()) > 0
            yield "title", "correct" if is_correct else "misplaced"
        else:
            named_outcome = "correct" if is_from_shot.sum() < MIN_REMAINING_FRAMES else "named"
            yield "title", named_outcome if shot.title in notes else "lost"
        if shot.confirmed:
            expected_indices = np.flatnonzero(source_indices == int(start))[:1]
            if f"{format_earlier_version_prefix(shot.span)}: a shot that started" in notes:
                yield "cut", "named" if len(expected_indices) else "correct"
            else:
                is_correct = (np.abs(cut_indices[:, None] - expected_indices) <= 1).any()
                yield "cut", "correct" if is_correct else "misplaced"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("videos", type=Path, nargs="+", help="each video's added footage comes from the previous one")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.work_directory.mkdir(parents=True, exist_ok=True)
    rng, totals = np.random.default_rng(arguments.seed), Counter()
    video_path, xml_path = arguments.work_directory / "video.mp4", arguments.work_directory / "video.xml"
    frames = read_frames(arguments.videos[-1])
    for path in arguments.videos:
        added_frames, frames = frames[len(frames) // 2 :], read_frames(path)
        xml_path.write_bytes(mp7gen.to_xml(describe_frames(video_path, frames, FRAME_RATE)))
        old = add_edits(rng, xml_path)
        for name, (source_indices, rate) in plan_versions(rng, len(frames)).items():
            added_indices = np.cumsum(source_indices < 0) % len(added_frames)
            version_frames = (
                (frames[index] * 0.8 + 20).astype(np.uint8) if index >= 0 else added_frames[added_index]
                for index, added_index in zip(source_indices, added_indices, strict=True)
            )
            new = describe_frames(video_path, version_frames, rate)
            if is_same_footage(old, new):
                merged = merge_manual_edits(old, new, description_path=xml_path)
                mp7gen.to_xml(merged)  # raises if the structure is inconsistent
                outcomes = Counter(classify_edits(old, merged, source_indices, rate))
                outcomes["version", "correct"] += 1
            else:
                outcomes = Counter([("version", "taken for another video")])
            totals += outcomes
            if errors := {key: count for key, count in outcomes.items() if key[1] != "correct"}:
                print(f"{path.name}, {name}: {errors}", flush=True)
    for (kind, outcome), count in sorted(totals.items()):
        print(f"{kind}: {outcome}: {count}")


if __name__ == "__main__":
    main()
