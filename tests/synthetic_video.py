"""Generate small videos with known cuts and camera motion, and other helpers for tests on video files."""

import shutil
import subprocess
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import mp7gen

WIDTH, HEIGHT = 256, 160


def make_textured_image(seed, width=WIDTH * 3, height=HEIGHT * 3):
    """Return a random RGB image with detail at coarse, medium and fine scales."""
    rng = np.random.default_rng(seed)
    image = np.zeros((height, width, 3), np.float32) + rng.uniform(80, 170, 3).astype(np.float32)
    for cell_size, colour_sigma, grey_sigma in ((120, 25, 25), (30, 8, 22), (8, 0, 14)):
        shape = height // cell_size + 2, width // cell_size + 2
        noise = rng.normal(0, colour_sigma, (*shape, 3)) + rng.normal(0, grey_sigma, (*shape, 1))
        image += cv2.resize(noise.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return image.clip(0, 255).astype(np.uint8)


def make_shot_frames(seed, frame_count, *, pan=0.0, tilt=0.0, zoom=0.0, roll=0.0, shake=0.0):
    """Return the RGB frames of one shot of the image that `seed` generates.

    Speeds are per frame: `pan` in pixels right, `tilt` in pixels down, `zoom` in log scale, and `roll` in degrees
    clockwise. `shake` is the standard deviation of a random offset, in pixels.
    """
    image, rng = make_textured_image(seed), np.random.default_rng(seed)
    frames = []
    for frame_index in range(frame_count):
        transform = cv2.getRotationMatrix2D((WIDTH * 1.5, HEIGHT * 1.5), roll * frame_index, np.exp(zoom * frame_index))
        transform[:, 2] -= np.array([WIDTH + pan * frame_index, HEIGHT + tilt * frame_index]) + rng.normal(0, shake, 2)
        frames.append(cv2.warpAffine(image, transform, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT))
    return frames


def make_three_shots():
    """Return 90 frames: a static shot, a pan to the right and a tilt up, with cuts at frames 30 and 60."""
    return make_shot_frames(1, 30) + make_shot_frames(2, 30, pan=2) + make_shot_frames(3, 30, tilt=-2)


def write_video(
    path,
    frames,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    rate=25,
    timestamps=None,
    time_base=None,
    prepare=None,
    **extra_options,
):
    """Encode the RGB `frames` to `path`, and return `path`.

    `timestamps` gives each frame's pts in units of `time_base`. `prepare` is called with the stream before encoding.
    `extra_options` may hold the container `format`, the muxer's `muxing` options, the encoder's `options`, and PyAV's
    `reformat` options.
    """
    with av.open(
        str(path), "w", extra_options.get("format"), container_options=extra_options.get("muxing", {})
    ) as container:
        default_options = {"preset": "veryfast", "crf": "20"} if codec == "libx264" else {}
        stream = container.add_stream(codec, Fraction(rate), options=default_options | extra_options.get("options", {}))
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt, stream.cctx.thread_count = pix_fmt, 1
        if codec != "libx264":
            stream.cctx.bit_rate = 3_000_000
        stream.cctx.time_base = time_base or 1 / Fraction(rate)
        if prepare:
            prepare(stream)
        for frame_index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame = frame.reformat(format=pix_fmt, **extra_options.get("reformat", {}))
            frame.pts, frame.time_base = timestamps[frame_index] if timestamps else frame_index, stream.cctx.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def describe_frames(directory, frames, name="film.mp4", **options):
    """Encode `frames` to a video in `directory`, and return its description. `options` go to `write_video`."""
    return mp7gen.describe(write_video(directory / name, frames, **options))


def get_cut_times(description):
    return [shot.span.start for shot in description.shots[1:]]


def get_cut_frames(description, rate=25):
    return [round((start - description.span.start) * rate) for start in get_cut_times(description)]


def get_motion_names(shot):
    """Return one string per micro-segment of `shot`, with its main motions separated by spaces."""
    return [" ".join(move.motion for move in micro_segment.main_moves) for micro_segment in shot.micro_segments]


def create_symlink_or_skip(path, target):
    """Create a symbolic link, or skip the test where that needs administrator rights."""
    with suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")


def run_ffmpeg(*arguments):
    """Run the `ffmpeg` program, or skip the test if it is not installed. Return the last argument, the output path."""
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]
