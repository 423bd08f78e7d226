"""Score `match` on upright (portrait) still images, by kind: those found at the right time, and false matches.

    python benchmarks/upright_stills.py ../shared/footage STORE WORK --seed 2

STORE holds the videos that the stills are taken from. Stills from the videos of `single/`, which must not be stored,
count the false matches. The images are cached in WORK.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import mp7gen
from mp7gen.filesystem.uris import resolve_media_uri

SCREEN_SIZE = 390, 844
EXIF_ORIENTATION_TAG = 274
TOLERANCE_SECONDS = 2.0


def read_frame(path, seconds):
    with av.open(str(path)) as container:
        container.seek(int(seconds * av.time_base))
        frame = next(frame for frame in container.decode(video=0) if frame.time >= seconds)
        return frame.to_image().rotate(frame.rotation, expand=True)


def crop_upright(image, rng, aspect):
    width = round(image.height * aspect)
    left = round((image.width - width) * rng.uniform(0.15, 0.85))
    return image.crop((left, 0, left + width, image.height))


def make_screenshot(image, rng):
    """Return a phone's screen that shows `image` at full width, with a status bar and lines of text."""
    background, foreground = ("black", "white") if rng.random() < 0.5 else ("white", "black")
    screen, fitted_image = Image.new("RGB", SCREEN_SIZE, background), ImageOps.contain(image, SCREEN_SIZE)
    top = int(rng.integers(50, SCREEN_SIZE[1] - fitted_image.height - 60))
    drawing = ImageDraw.Draw(screen)
    for text_top in range(14, SCREEN_SIZE[1], 46):
        drawing.text((16, text_top), "10:41 Archive film, 1956"[: rng.integers(5, 25)], foreground, font_size=18)
    screen.paste(fitted_image, (0, top))
    return screen


def make_story(image):
    """Return `image` in the middle of an upright frame, over an enlarged and blurred copy of itself."""
    story, fitted_image = ImageOps.fit(image, (360, 640)), ImageOps.contain(image, (360, 640))
    story = story.filter(ImageFilter.GaussianBlur(18))
    story.paste(fitted_image, (0, (640 - fitted_image.height) // 2))
    return story


def iter_stills(image, rng):
    """Yield (kind, image, EXIF orientation) for a frame."""
    if image.height > image.width:
        yield "upright video", image, 1
        yield "upright video, EXIF", image.rotate(90, expand=True), 6
        yield "upright video, screenshot", make_screenshot(ImageOps.fit(image, (390, 693)), rng), 1
        return
    yield "landscape", image, 1
    yield "crop 9:16", crop_upright(image, rng, 9 / 16), 1
    yield "crop 3:4", crop_upright(image, rng, 3 / 4), 1
    yield "crop 4:5, EXIF", crop_upright(image, rng, 4 / 5).rotate(-90, expand=True), 8
    yield "screenshot", make_screenshot(image, rng), 1
    yield "story", make_story(image), 1


def write_stills(videos, work, rng, count):
    """Write the stills of `count` frames of each (path, is_stored) in `videos`, and return their ground truth."""
    queries = []
    for video, is_stored in videos:
        with av.open(str(video)) as container:
            duration = container.duration / av.time_base
        first_frame = read_frame(video, 0)
        frame_count = count * (8 if is_stored and first_frame.height > first_frame.width and duration > 10 else 1)
        for seconds in rng.uniform(0.1 * duration, 0.8 * duration, frame_count).tolist():
            for kind, image, orientation in iter_stills(read_frame(video, seconds), rng):
                path, exif = work / f"{len(queries)}.jpg", Image.Exif()
                exif[EXIF_ORIENTATION_TAG] = orientation
                image.save(path, quality=80, exif=exif)
                queries.append([path.name, kind, video.name if is_stored else None, seconds])
    return queries


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("footage", "store", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--count", type=int, default=2, help="frames of each video")
    options = parser.parse_args()
    work = options.work / f"seed-{options.seed}"
    work.mkdir(parents=True, exist_ok=True)
    if not (ground_truth_path := work / "truth.json").exists():
        videos = [
            (resolve_media_uri(mp7gen.read(path).media.uri, description=path), True)
            for path in sorted(options.store.glob("*.xml"))
        ]
        videos += [(path, False) for path in sorted((options.footage / "single").glob("*.mp4"))]
        queries = write_stills(videos, work, np.random.default_rng(options.seed), options.count)
        ground_truth_path.write_text(json.dumps(queries))
    counts_by_kind = defaultdict(Counter)
    for name, kind, source_name, seconds in json.loads(ground_truth_path.read_text()):
        matches = mp7gen.match(work / name, options.store).matches
        correct_matches = [match for match in matches if Path(match.video).name == source_name]
        counts_by_kind[kind].update(
            stored=int(source_name is not None),
            found=int(bool(correct_matches)),
            placed=int(any(abs(match.start - seconds) < TOLERANCE_SECONDS for match in correct_matches)),
            unrelated=int(source_name is None),
            false=int(len(matches) > len(correct_matches)),
        )
    for kind, counts in counts_by_kind.items():
        print(f"{kind:26} {json.dumps(counts)}")


if __name__ == "__main__":
    main()
