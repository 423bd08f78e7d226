"""Generate synthetic footage as (frames, 80, 128) luma arrays at 25 fps, and descriptions and stores of it."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cache

import cv2
import numpy as np

import mp7gen
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH
from mp7gen.fingerprint.fingerprinter import Fingerprinter
from tests.mpeg7.examples import make_description_with_cuts

FRAME_RATE = 25
FRAME_SIZE = (FRAME_WIDTH, FRAME_HEIGHT)


def make_texture(rng, height=FRAME_HEIGHT, width=FRAME_WIDTH):
    layers = [cv2.GaussianBlur(rng.standard_normal((height, width), np.float32), (0, 0), sigma) for sigma in (2, 5, 11)]
    return 125 + 22 * sum(layer / layer.std() for layer in layers)


def make_shot(seed, frame_count, *, background_seed=None, drift_pixels=0.4):
    """Return a shot in which the camera drifts over a texture, and a textured disc moves in front of it.

    Shots with the same `background_seed` and `drift_pixels=0` are different takes from one camera position.
    """
    rng = np.random.default_rng(seed)
    background_rng = np.random.default_rng(seed if background_seed is None else background_seed)
    background = make_texture(background_rng, 2 * FRAME_HEIGHT, 2 * FRAME_WIDTH)
    disc_texture = make_texture(rng)
    disc_mask = cv2.circle(np.zeros_like(disc_texture), (64, 40), 16, 1, -1)
    heading = rng.uniform(0, 6.28)
    frequencies = rng.uniform(0.03, 0.08, 2)
    frames = []
    for frame_index in range(frame_count):
        centre = (
            FRAME_WIDTH + drift_pixels * frame_index * np.cos(heading),
            FRAME_HEIGHT + drift_pixels * frame_index * np.sin(heading) / 2,
        )
        x, y = np.sin(frequencies * frame_index + heading) * (30, 12)
        translation = np.array([[1, 0, x], [0, 1, y]])
        mask = cv2.warpAffine(disc_mask, translation, FRAME_SIZE)
        foreground = cv2.warpAffine(disc_texture, translation, FRAME_SIZE)
        background_crop = cv2.getRectSubPix(background, FRAME_SIZE, centre)
        frames.append(background_crop + mask * (foreground - background_crop))
    return np.clip(frames, 30, 235).astype(np.uint8)


@cache
def make_footage(seed, seconds=12):
    """Return `seconds` of footage with a cut every three seconds. Different seeds give unrelated footage."""
    shots = [make_shot((seed, index), 3 * FRAME_RATE) for index in range(math.ceil(seconds / 3))]
    return np.concatenate(shots)[: seconds * FRAME_RATE]


def slice_seconds(frames, start, end, speed=1.0):
    return frames[np.arange(start * FRAME_RATE, end * FRAME_RATE, speed).astype(int)]


def make_freeze_frames(image, seconds):
    resized = cv2.resize(image, FRAME_SIZE, interpolation=cv2.INTER_AREA)
    return resized[None].repeat(round(seconds * FRAME_RATE), axis=0)


def make_black_frames(seconds):
    return make_freeze_frames(np.full((80, 128), 16, np.uint8), seconds)


def make_colour_bars(seconds):
    top_row = [180, 162, 131, 112, 84, 65, 35]
    middle_row = [35, 16, 84, 16, 131, 16, 180]
    bottom_row = [57, 235, 42, 16, 16, 25, 16]
    rows = [top_row] * 8 + [middle_row] + [bottom_row] * 3
    return make_freeze_frames(np.kron(rows, np.ones((20, 60))).astype(np.uint8), seconds)


def make_title_card(seconds, *lines):
    card = np.full((400, 640), 16, np.uint8)
    for index, line in enumerate(lines):
        cv2.putText(card, line, (50, 110 + 90 * index), cv2.FONT_HERSHEY_SIMPLEX, 2, 235, 5)
    return make_freeze_frames(card, seconds)


def make_countdown(seconds, *, sweep=True):
    frames = []
    for frame_index in range(seconds * FRAME_RATE):
        card = np.full((400, 640), 150, np.uint8)
        if sweep:
            cv2.ellipse(card, (320, 200), (420, 420), -90, 0, 360 * (frame_index % FRAME_RATE) / FRAME_RATE, 90, -1)
        cv2.circle(card, (320, 200), 160, 235, 6)
        cv2.line(card, (0, 200), (640, 200), 20, 3)
        cv2.putText(card, str(seconds - frame_index // FRAME_RATE), (235, 290), cv2.FONT_HERSHEY_SIMPLEX, 9, 20, 22)
        frames.append(make_freeze_frames(card, 1 / FRAME_RATE))
    return np.concatenate(frames)


def make_leader(library_name):
    """Return a 10 s film leader: colour bars, a title card, a countdown and black."""
    title_card = make_title_card(2, library_name, "REEL 1 OF 2", "MUTE")
    return np.concatenate([make_colour_bars(2), title_card, make_countdown(5), make_black_frames(1)])


def warp_frames(frames, corners, background=16):
    """Warp `frames` onto `corners`, which are fractions of the frame, clockwise from the top left."""
    size = np.float32(FRAME_SIZE)
    source_corners = np.float32(make_corners(0, 0, 1, 1)) * size - 0.5
    homography = cv2.getPerspectiveTransform(source_corners, np.float32(corners) * size - 0.5)
    coverage = cv2.warpPerspective(np.ones((FRAME_HEIGHT, FRAME_WIDTH), np.float32), homography, FRAME_SIZE)
    warped_frames = [cv2.warpPerspective(frame.astype(np.float32), homography, FRAME_SIZE) for frame in frames]
    return (warped_frames + (1 - coverage) * background).astype(np.uint8)


def resize_frames(frames):
    return np.array([cv2.resize(np.float32(frame), FRAME_SIZE) for frame in frames])


def crop_to_portrait(frames, left_offsets):
    """Return a 9:16 crop of each frame that starts `left_offsets` pixels from the left, resized to the full frame."""
    left_offsets = np.broadcast_to(left_offsets, len(frames))
    return resize_frames(
        cv2.getRectSubPix(np.float32(frame), (45, FRAME_HEIGHT), (left + 22, 39.5))
        for frame, left in zip(frames, left_offsets.tolist(), strict=True)
    )


def make_corners(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def compute_fingerprint(frames, rate=FRAME_RATE, batch_size=64):
    fingerprinter = Fingerprinter()
    seconds = np.arange(len(frames)) / rate
    for start in range(0, len(frames), batch_size):
        fingerprinter.add_frames(seconds[start : start + batch_size], frames[start : start + batch_size])
    return fingerprinter.finish_fingerprint(len(frames) / rate)


def make_description(name, frames, *, cuts=(), rate=FRAME_RATE, **media):
    """Return a description with the fingerprint of `frames`, and a cut at each frame index in `cuts`."""
    description = make_description_with_cuts([0, *cuts, len(frames)], Fraction(rate), uri=name, **media)
    return replace(description, fingerprint=compute_fingerprint(frames, rate))


def add_to_store(store, name, frames, **media):
    store.mkdir(exist_ok=True)
    mp7gen.write(make_description(name, frames, **media), store / f"{name}.xml")


def write_y4m(path, frames, rate=FRAME_RATE, aspect=Fraction(FRAME_WIDTH, FRAME_HEIGHT)):
    """Write `frames` to `path` as an uncompressed video with the display aspect ratio `aspect`, and return `path`."""
    pixel_aspect = "{}:{}".format(*(aspect * FRAME_HEIGHT / FRAME_WIDTH).as_integer_ratio())
    chroma = bytes([128]) * (FRAME_WIDTH * FRAME_HEIGHT // 2)
    encoded_frames = (b"FRAME\n" + np.clip(frame, 0, 255).astype(np.uint8).tobytes() + chroma for frame in frames)
    header = f"YUV4MPEG2 W{FRAME_WIDTH} H{FRAME_HEIGHT} F{rate}:1 Ip A{pixel_aspect} C420jpeg\n"
    path.write_bytes(header.encode() + b"".join(encoded_frames))
    return path
