"""Generate queries for `match`: altered excerpts of stored videos, and of videos that are not stored."""

import json
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from media import RgbFrame, add_grain, clip_to_uint8, list_videos, read_frames, to_greyscale, write_frames

Rng = np.random.Generator
QUERY_SECONDS = (2, 5, 10)
QUERIES_PER_ALTERATION, QUERIES_PER_UNSTORED_VIDEO = 12, 2


def add_caption_and_logo(frame: RgbFrame, _: Rng) -> RgbFrame:
    height, width = frame.shape[:2]
    output_frame = frame.copy()
    cv2.rectangle(output_frame, (0, int(height * 0.84)), (width, int(height * 0.96)), (20, 30, 140), -1)
    cv2.putText(
        output_frame, "FROM THE ARCHIVE", (8, int(height * 0.93)), cv2.FONT_HERSHEY_SIMPLEX, width / 700, (255,) * 3, 2
    )
    cv2.circle(output_frame, (int(width * 0.9), int(height * 0.12)), min(width, height) // 11, (250, 210, 30), -1)
    return output_frame


def add_black_bars(frame: RgbFrame, _: Rng) -> RgbFrame:
    height, width = frame.shape[:2]
    top, side = (height // 5, 0) if width > height else (0, width)
    return cv2.copyMakeBorder(frame, top, top, side, side, cv2.BORDER_CONSTANT)


def make_cropper(width_fraction: float, height_fraction: float) -> Callable[[RgbFrame, Rng], RgbFrame]:
    def crop_frame(frame: RgbFrame, _: Rng) -> RgbFrame:
        top, left = (
            int(side * (1 - fraction) / 2)
            for side, fraction in zip(frame.shape, (height_fraction, width_fraction), strict=False)
        )
        return frame[top : frame.shape[0] - top, left : frame.shape[1] - left]

    return crop_frame


def simulate_screen_recapture(frame: RgbFrame, rng: Rng) -> RgbFrame:
    height, width = frame.shape[:2]
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height)
    warped_corners = np.float32([[0.05, 0.03], [0.97, 0.07], [0.94, 0.96], [0.02, 0.92]]) * (width, height)
    transform = cv2.getPerspectiveTransform(np.float32(corners), np.float32(warped_corners + rng.normal(0, 0.5, 2)))
    return add_grain(cv2.blur(cv2.warpPerspective(frame, transform, (width, height)), (3, 3)) * 0.8 + 20, rng, 5)


def make_picture_in_picture(frame: RgbFrame, _: Rng) -> RgbFrame:
    height, width = frame.shape[:2]
    output_frame = clip_to_uint8(np.broadcast_to(np.linspace((30, 60, 140), (120, 170, 220), width), frame.shape))
    inset_frame = cv2.resize(frame, (width * 3 // 5, height * 3 // 5), interpolation=cv2.INTER_AREA)
    output_frame[height // 10 :, width // 3 :][: inset_frame.shape[0], : inset_frame.shape[1]] = inset_frame
    return output_frame


def keep_frame(frame: RgbFrame, _: Rng) -> RgbFrame:
    return frame


# name: (frame transform, frames per second, playback speed, x264 CRF)
ALTERATIONS = {
    "low-bitrate": (lambda p, _: cv2.resize(p, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 25, 1.0, 36),
    "frame-rate": (keep_frame, 12, 1.0, 26),
    "regraded": (lambda p, _: clip_to_uint8((p / 255) ** 0.65 * (255, 230, 190)), 25, 1.0, 26),
    "grey-grain": (lambda p, rng: add_grain(to_greyscale(p), rng, 10), 25, 1.0, 28),
    "bars": (add_black_bars, 25, 1.0, 26),
    "caption-logo": (add_caption_and_logo, 25, 1.0, 26),
    "speed": (keep_frame, 25, 1.2, 26),
    "mirror": (lambda p, _: p[:, ::-1], 25, 1.0, 26),
    "zoomed": (make_cropper(0.85, 0.85), 25, 1.0, 26),
    "side-crop": (make_cropper(0.75, 1.0), 25, 1.0, 26),
    "off-screen": (simulate_screen_recapture, 30, 1.0, 28),
    "inset": (make_picture_in_picture, 25, 1.0, 26),
}


def write_excerpt(
    video: tuple[list[RgbFrame], np.ndarray], seconds: float, alteration: str, path: Path, rng: Rng
) -> float | None:
    """Write an altered excerpt and return its start in seconds, or None if 20 attempts find no excerpt with detail."""
    frames, times = video
    transform_frame, fps, speed, crf = ALTERATIONS[alteration]
    for _ in range(20):
        start = rng.uniform(times[0], max(times[0], times[-1] - seconds * speed))
        sample_times = start + np.arange(seconds * fps) * speed / fps
        excerpt_frames = [
            frames[i] for i in np.searchsorted(times, sample_times[sample_times <= times[-1]], side="right") - 1
        ]
        if np.median([to_greyscale(frame).std() for frame in excerpt_frames[::5]]) > 15:
            write_frames(path, (transform_frame(frame, rng) for frame in excerpt_frames), fps=fps, crf=crf)
            return float(start)
    return None


def make_query_set(footage: Path, output_directory: Path, rng: Rng) -> None:
    stored_videos = [footage / "edited" / name for name in json.loads((footage / "store.json").read_text())]
    specs_by_video: dict[Path, list[tuple[str, int]]] = {video: [] for video in stored_videos}
    for alteration in ALTERATIONS:
        for index, choice in enumerate(np.resize(rng.permutation(len(stored_videos)), QUERIES_PER_ALTERATION)):
            specs_by_video[stored_videos[choice]].append((alteration, QUERY_SECONDS[index % len(QUERY_SECONDS)]))
    for video in list_videos(footage / "single"):
        specs_by_video[video] = [
            (str(rng.choice(list(ALTERATIONS))), QUERY_SECONDS[n % 2]) for n in range(QUERIES_PER_UNSTORED_VIDEO)
        ]

    queries = []
    for video, query_specs in specs_by_video.items():
        source = read_frames(video, longest_side=480, max_frames=2500)
        for alteration, seconds in query_specs:
            path = output_directory / f"query-{len(queries):03}.mp4"
            if (start := write_excerpt(source, seconds, alteration, path, rng)) is not None:
                expected_video = video.name if video in stored_videos else None
                speed = ALTERATIONS[alteration][2]
                queries.append(
                    {
                        "query": path.name,
                        "video": expected_video,
                        "start": start,
                        "speed": speed,
                        "seconds": seconds,
                        "alteration": alteration,
                    }
                )
    (output_directory / "truth.json").write_text(
        json.dumps({"store": [str(v.resolve()) for v in stored_videos], "queries": queries})
    )
