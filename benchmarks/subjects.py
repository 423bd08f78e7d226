"""Draw random shots with their subjects on contact sheets, to be judged: python -m benchmarks.subjects XML... -o DIR

The descriptions need the `pictures` pass, and their videos must be online. The subjects are derived afresh.
The videos take turns to supply a shot, so that a long one does not dominate the sample.
"""

import argparse
import json
import random
from itertools import zip_longest
from pathlib import Path

import cv2
import numpy as np

import mp7gen
from mp7gen.editing.merge.derived_parts import update_derived_parts
from mp7gen.filesystem.uris import resolve_media_uri
from mp7gen.model.subjects import get_subjects_by_shot
from mp7gen.recognition.subjects.thesaurus import load_general_thesaurus
from mp7gen.video.decoding.stills import extract_stills

SHOT_COUNT = 100
SHEET_COLUMNS, SHEET_ROWS = 5, 4
IMAGE_WIDTH, IMAGE_HEIGHT, LINE_HEIGHT, LINE_COUNT = 320, 200, 18, 3


def draw_tile(rgb, number, labels):
    tile = np.full((IMAGE_HEIGHT + LINE_COUNT * LINE_HEIGHT + 6, IMAGE_WIDTH + 6, 3), 255, np.uint8)
    tile[:IMAGE_HEIGHT, :IMAGE_WIDTH] = cv2.resize(rgb[..., ::-1], (IMAGE_WIDTH, IMAGE_HEIGHT))
    words = [f"#{number}", *labels]
    for line in range(LINE_COUNT):
        origin = 2, IMAGE_HEIGHT + (line + 1) * LINE_HEIGHT - 2
        cv2.putText(tile, ", ".join(words[2 * line : 2 * line + 2]), origin, 0, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
    return tile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("descriptions", nargs="+", type=Path)
    parser.add_argument("-o", "--output-directory", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    shots, shots_by_video, generator = [], [], random.Random(arguments.seed)
    for path in sorted(arguments.descriptions, key=lambda path: path.name):
        description = update_derived_parts(mp7gen.read(path), load_general_thesaurus())
        video_path, subjects = (
            resolve_media_uri(description.media.uri, description=path),
            get_subjects_by_shot(description),
        )
        rows = [(video_path, shot, [subject.label for subject in subjects[shot.id]]) for shot in description.shots]
        shots += rows
        shots_by_video.append(generator.sample(rows, len(rows)))
    tiles, records = [], []
    generator.shuffle(shots_by_video)
    sample = [row for rows in zip_longest(*shots_by_video) for row in rows if row][:SHOT_COUNT]
    for number, (video_path, shot, labels) in enumerate(sample, 1):
        seconds = float(shot.span.start + shot.span.duration / 2)
        (rgb,) = extract_stills(video_path, [seconds], lambda _, rgb: rgb, longest_side=IMAGE_WIDTH)
        tiles.append(draw_tile(rgb, number, labels))
        records.append({"number": number, "video": video_path.name, "seconds": seconds, "subjects": labels})
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % SHEET_COLUMNS)
    rows = [np.hstack(tiles[index : index + SHEET_COLUMNS]) for index in range(0, len(tiles), SHEET_COLUMNS)]
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    for number, index in enumerate(range(0, len(rows), SHEET_ROWS), 1):
        cv2.imwrite(
            str(arguments.output_directory / f"sheet-{number}.png"), np.vstack(rows[index : index + SHEET_ROWS])
        )
    (arguments.output_directory / "shots.json").write_text(json.dumps(records, indent=1))
    for name, group in (("sample", sample), ("all", shots)):
        counts = [len(labels) for _, _, labels in group]
        print(f"{name}: {len(counts)} shots, {sum(map(bool, counts))} with a subject, {sum(counts)} subjects")


if __name__ == "__main__":
    main()
