"""Score `compare` on random re-edits of real videos: the fraction of changes detected, and the false detections.

    python benchmarks/compare_versions.py ../shared/footage WORK --seed 2 --edits 4

Each re-edit has ten random changes, a different colour grade and a different frame rate. A change removes or moves 0.3
to 20 seconds, or adds as much from `single/`. Half of them start and end at cuts. With `--harder`, a re-edit is also
cropped to 4:3, letterboxed, or given a logo and a caption. Descriptions are cached in WORK.

A change counts as "named" if one of its kind is reported with both ends within half a second. A reported change is
"misplaced" if a true one of its kind and length lies within five seconds, as happens in a static shot. Any other is
"invented".
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

import mp7gen
from mp7gen.identify.comparison import compare

FRAME_SIZE = 256, 144
CHANGE_COUNT, MIN_CHANGE_SECONDS, MAX_CHANGE_SECONDS = 10, 0.3, 20
MIN_SCORED_SECONDS = TOLERANCE_SECONDS = 0.5
MISPLACED_RADIUS_SECONDS = 5
MIN_GAP_SECONDS = 1.0  # closer changes would be reported as one
# (frames per second, playback speed). The last is film sped up for PAL.
RATES_AND_SPEEDS = (Fraction(25), 1), (Fraction(30000, 1001), 1), (Fraction(18), 1), (Fraction(25), 25 / 24)


def read_grey_frames(path):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        return [
            frame.to_ndarray(width=FRAME_SIZE[0], height=FRAME_SIZE[1], format="gray")
            for frame in container.decode(stream)
        ]


def plan_changes(rng, frame_count, rate, cuts, other_clips):
    """Return the re-edit as (source, first frame, end frame) segments, and its changes as (kind, segment).

    `source` is an index into `other_clips`, or None for the original video.
    """
    reserved_ranges, changes, insertions = [], [], []

    def reserve_range(length):
        while True:
            first = int(rng.integers(frame_count - length))
            end = first + length
            if rng.random() < 0.5:
                first = cuts[np.abs(cuts - first).argmin()]
                end = cuts[np.abs(cuts - first - length).argmin()]
            is_free = all(
                end + MIN_GAP_SECONDS * rate < low or first - MIN_GAP_SECONDS * rate > high
                for low, high in reserved_ranges
            )
            if is_free and (end > first or not length) and end - first < 2 * MAX_CHANGE_SECONDS * rate:
                reserved_ranges.append((int(first), int(end)))
                return reserved_ranges[-1]

    for kind in rng.choice(["removed", "added", "moved"], CHANGE_COUNT).tolist():
        length = round(
            np.exp(rng.uniform(np.log(MIN_CHANGE_SECONDS), np.log(min(MAX_CHANGE_SECONDS, frame_count / rate / 20))))
            * rate
        )
        if kind == "added":
            source = int(rng.integers(len(other_clips)))
            first = int(rng.integers(max(1, len(other_clips[source]) - length)))
            segment = source, first, min(first + length, len(other_clips[source]))
        else:
            segment = None, *reserve_range(length)
        changes.append((kind, segment))
        while kind != "removed":
            insertion_frame = reserve_range(0)[0]
            # After a short move, it is equally true that the footage in between has moved.
            if kind == "added" or abs(insertion_frame - segment[1]) > 3 * (segment[2] - segment[1]) + frame_count / 10:
                insertions.append((insertion_frame, insertion_frame, segment))
                break
            reserved_ranges.pop()
    removals = [(*segment[1:], None) for kind, segment in changes if kind != "added"]
    segments, position = [], 0
    for first, end, segment in sorted(insertions + removals, key=lambda event: event[0]):
        segments += [(None, position, first)] + [segment] * (segment is not None)
        position = end
    return [*segments, (None, position, frame_count)], changes


def reframe_image(image, reframing):
    if reframing == "cropped":
        return image[:, 32:-32]
    if reframing == "letterboxed":
        return cv2.copyMakeBorder(image, 24, 24, 0, 0, cv2.BORDER_CONSTANT)
    if reframing == "captioned":
        cv2.circle(image, (232, 18), 11, 240, -1)
        cv2.putText(image, "10:00:00:00 VIEWING COPY", (30, 132), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255, 2)
    return image


def write_grey_frames(path, frames, rate):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, options={"crf": "26", "preset": "veryfast"})
        for frame_index, image in enumerate(frames):
            if not frame_index:
                stream.cctx.height, stream.cctx.width = image.shape
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="gray")))
        container.mux(stream.encode())


def write_re_edit(path, original_frames, original, other_clips, rng, reframing):
    """Write a re-edit, and return its changes as (kind, start, end) in seconds.

    Times refer to the re-edit for an addition, and to the original otherwise.
    """
    rate = float(original.media.frame_rate)
    cuts = np.array([round(shot.span.start * original.media.frame_rate) for shot in original.shots])
    segments, changes = plan_changes(rng, len(original_frames), rate, cuts, other_clips)
    frames = [
        frame
        for source, first, end in segments
        for frame in (original_frames if source is None else other_clips[source])[first:end]
    ]
    new_rate, speed = RATES_AND_SPEEDS[rng.integers(len(RATES_AND_SPEEDS))]
    levels = (np.arange(256) / 255) ** rng.choice([0.65, 0.8, 1.3, 1.5]) * rng.uniform(200, 290) + rng.uniform(-8, 12)
    grade_table = levels.clip(0, 255).astype(np.uint8)
    frame_indices = (np.arange(0, len(frames), rate * speed / new_rate) + 1e-6).astype(int)
    write_grey_frames(
        path,
        (
            reframe_image(grade_table[frames[frame_index]], reframing)
            for frame_index in frame_indices
            if frame_index < len(frames)
        ),
        new_rate,
    )
    # The same segment may be added twice, so each occurrence gets its own start.
    starts_by_segment, position = defaultdict(list), 0
    for segment in segments:
        starts_by_segment[segment].append(position)
        position += segment[2] - segment[1]
    expected_changes = []
    for kind, segment in changes:
        if kind == "added":
            first = starts_by_segment[segment].pop()
            expected_changes.append((kind, first / rate / speed, (first + segment[2] - segment[1]) / rate / speed))
        else:
            expected_changes.append((kind, segment[1] / rate, segment[2] / rate))
    return expected_changes


def score_changes(changes, expected_changes, label):
    reported_changes = [
        (
            change.change,
            *((change.b_start, change.b_end) if change.change == "added" else (change.a_start, change.a_end)),
        )
        for change in changes
        if change.change != "same"
    ]
    counts = Counter()
    for kind, start, end in expected_changes:
        if end - start >= MIN_SCORED_SECONDS:
            errors = [
                max(abs(reported_start - start), abs(reported_end - end))
                for reported_kind, reported_start, reported_end in reported_changes
                if reported_kind == kind
            ]
            error = min(errors, default=np.inf)
            counts.update(changes=1, named=int(error <= TOLERANCE_SECONDS), within_a_tenth=int(error <= 0.1))
            if error > TOLERANCE_SECONDS:
                print(f"{label}: missed {kind} {start:.2f} to {end:.2f}")
    for reported_kind, reported_start, reported_end in reported_changes:
        nearby_spans = [
            (start, end)
            for kind, start, end in expected_changes
            if kind == reported_kind
            and reported_start < end + MISPLACED_RADIUS_SECONDS
            and reported_end > start - MISPLACED_RADIUS_SECONDS
        ]
        if not any(
            reported_start < end + TOLERANCE_SECONDS and reported_end > start - TOLERANCE_SECONDS
            for start, end in nearby_spans
        ):
            error_kind = (
                "misplaced"
                if any(abs(end - start - reported_end + reported_start) < 0.2 for start, end in nearby_spans)
                else "invented"
            )
            counts[error_kind] += 1
            print(f"{label}: {error_kind} {reported_kind} {reported_start:.2f} to {reported_end:.2f}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--edits", type=int, default=4, help="re-edits of each film")
    parser.add_argument("--harder", action="store_true")
    parser.add_argument("--films", type=Path, nargs="+", help="by default, those in films/")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    totals, other_clips, elapsed_seconds, video_seconds = Counter(misplaced=0, invented=0), [], 0, 0
    for video in options.films or sorted((options.footage / "films").glob("*.mp4")):
        description_path, original_frames = options.work / f"{video.name}.xml", None
        if not description_path.exists():
            mp7gen.write(mp7gen.describe(video.resolve()), description_path)
        original = mp7gen.read(description_path)
        for edit_index in range(options.edits):
            reframing = ("cropped", "letterboxed", "captioned")[edit_index % 3] if options.harder else "plain"
            path = options.work / f"{video.stem}-{reframing}-{options.seed}-{edit_index}.mp4"
            ground_truth_path, xml = Path(f"{path}.json"), Path(f"{path}.xml")
            if not xml.exists():
                original_frames = original_frames or read_grey_frames(video)
                other_clips = other_clips or [
                    read_grey_frames(clip) for clip in sorted((options.footage / "single").glob("*.mp4"))
                ]
                rng = np.random.default_rng([options.seed, edit_index, len(original_frames), options.harder])
                ground_truth_path.write_text(
                    json.dumps(write_re_edit(path, original_frames, original, other_clips, rng, reframing))
                )
                mp7gen.write(mp7gen.describe(path, uri=path.name), xml)
            version, started = mp7gen.read(xml), time.perf_counter()
            changes = compare(original, version).changes
            elapsed_seconds += time.perf_counter() - started
            video_seconds += float(original.span.duration)
            totals.update(score_changes(changes, json.loads(ground_truth_path.read_text()), path.stem))
    fractions = {key: round(totals[key] / totals["changes"], 3) for key in ("named", "within_a_tenth")}
    print(json.dumps({**totals, **fractions, "seconds_per_hour": round(3600 * elapsed_seconds / video_seconds, 1)}))


if __name__ == "__main__":
    main()
