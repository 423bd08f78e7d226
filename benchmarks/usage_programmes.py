"""Score `usage` on programmes that are cut from stored videos, and from others that are not stored. Needs ffmpeg.

    python benchmarks/usage_programmes.py ../shared/footage STORE WORK --seed 1

STORE must have no copies, and none of the videos of `single/`. Each programme has twelve excerpts of 1.5 to 7 seconds.
A third of the stored excerpts are mute. The seconds of each source are compared with the true ones, for picture and for
sound. The programmes are cached in WORK.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np

import mp7gen
from mp7gen.filesystem.uris import resolve_media_uri

FRAME_RATE, EXCERPT_COUNT, MIN_SOURCE_SECONDS = 25, 12, 20


def write_programme(path, sources, other_videos, rng):
    """Write a programme, and return (source name or None, start, end, source start, has sound) for each excerpt."""
    inputs, filters, excerpts, position = [], [], [], 0.0
    for index in range(EXCERPT_COUNT):
        seconds, is_stored = round(rng.uniform(1.5, 7) * FRAME_RATE) / FRAME_RATE, index % 4 != 3
        video, description = sources[rng.integers(len(sources))]
        source_start = rng.uniform(0.1, 0.85) * (float(description.span.duration) - seconds)
        has_sound = bool(is_stored and description.media.has_audio and rng.random() < 2 / 3)
        if not is_stored:
            video, source_start, seconds = other_videos[rng.integers(len(other_videos))], 0, 2.0
        inputs += ["-ss", str(source_start), "-t", str(seconds + 1), "-i", video]
        sound = f"[{index}:a:0]aresample=22050,aformat=channel_layouts=mono" if has_sound else "anullsrc=mono:22050"
        filters += [
            f"[{index}:v]fps={FRAME_RATE},scale=384:216:force_original_aspect_ratio=decrease:force_divisible_by=2,"
            f"pad=384:216:-1:-1,setsar=1,trim=end_frame={round(seconds * FRAME_RATE)},setpts=PTS-STARTPTS[v{index}]",
            f"{sound},atrim=duration={seconds},asetpts=PTS-STARTPTS[a{index}]",
        ]
        excerpts.append([video.name if is_stored else None, position, position + seconds, source_start, has_sound])
        position += seconds
    filters.append("".join(f"[v{index}][a{index}]" for index in range(EXCERPT_COUNT)) + f"concat={EXCERPT_COUNT}:1:1")
    options = ["-filter_complex", ";".join(filters), "-preset", "veryfast", "-crf", "26"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *inputs, *options, path], check=True)
    return excerpts


def score_usage(usage, excerpts):
    counts = Counter()
    for channel in ("picture", "sound"):
        expected = [excerpt for excerpt in excerpts if excerpt[0] and (channel == "picture" or excerpt[4])]
        matches = [use.match for source in usage.sources for use in source.uses if use.channel == channel]
        counts[f"{channel}_reported"] += sum(match.query_end - match.query_start for match in matches)
        for name, start, end, _, _ in expected:
            correct_matches = [match for match in matches if Path(match.video).name == name]
            seconds = sum(
                max(0, min(end, match.query_end) - max(start, match.query_start)) for match in correct_matches
            )
            counts.update({f"{channel}_true": end - start, f"{channel}_correct": seconds})
            if seconds < end - start - 0.5:
                print(f"{usage.programme}: {seconds:.2f} s of the {channel} of {name} at {start:.2f} to {end:.2f}")
            if channel == "picture":
                ends = [seconds for match in correct_matches for seconds in (match.query_start, match.query_end)]
                exact_count = sum(any(abs(found - true) < 0.5 / FRAME_RATE for found in ends) for true in (start, end))
                counts.update(ends=2, exact_ends=exact_count)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("footage", "store", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=3, help="the number of programmes")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    sources = [
        (resolve_media_uri(description.media.uri, description=path), description)
        for path in sorted(options.store.glob("*.xml"))
        if (description := mp7gen.read(path)).span.duration > MIN_SOURCE_SECONDS
    ]
    other_videos, totals = sorted((options.footage / "single").glob("*.mp4")), Counter()
    for index in range(options.count):
        path = options.work / f"programme-{options.seed}-{index}.mp4"
        if not (ground_truth_path := path.with_suffix(".json")).exists():
            excerpts = write_programme(path, sources, other_videos, np.random.default_rng([options.seed, index]))
            ground_truth_path.write_text(json.dumps(excerpts))
        totals.update(score_usage(mp7gen.usage(path, options.store), json.loads(ground_truth_path.read_text())))
    print(json.dumps({key: round(value, 1) for key, value in totals.items()}))


if __name__ == "__main__":
    main()
