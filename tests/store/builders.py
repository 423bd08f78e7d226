"""Build tiny videos and descriptions with known content, and simulate faulty decoders."""

import os
import signal
import time
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np

import mp7gen
from mp7gen.descriptors.image_descriptors import describe_image
from mp7gen.ingestion import ingest_jobs
from mp7gen.model import (
    CameraMove,
    Description,
    Group,
    Keyframe,
    Media,
    MicroSegment,
    Motion,
    MotionActivity,
    Shot,
    Span,
)


@cache
def make_block_image(seed):
    """Return a 128x80 RGB image of coloured blocks, which differs for each `seed`."""
    blocks = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), np.uint8)
    return blocks.repeat(20, axis=0).repeat(32, axis=1)


KILL_SIGNAL = getattr(signal, "SIGKILL", signal.SIGTERM)  # On Windows, SIGTERM also ends a process immediately.


def write_block_video(path, *seeds, frames_per_shot=25, bit_rate=400_000):
    """Write a video to `path` with one static shot for each of `seeds`, and return `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", rate=25, width=128, height=80, bit_rate=bit_rate)
        for seed in seeds:
            for _ in range(frames_per_shot):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(make_block_image(seed), format="rgb24")))
        container.mux(stream.encode())
    return path


def make_span(start, end):
    return Span(Fraction(str(start)), Fraction(str(end)))


@cache
def _compute_descriptors(seed_or_colour):
    if isinstance(seed_or_colour, int):
        return describe_image(make_block_image(seed_or_colour))
    return describe_image(np.full((80, 128, 3), seed_or_colour, np.uint8))


def make_shot(shot_number, start, end, seed_or_colour=0, moves=(("fixed", 0),), activity=1, **fields):
    """Build a shot from `start` to `end` seconds, with one keyframe.

    `seed_or_colour` is a seed for `make_block_image` or an RGB colour. `moves` are (motion, speed) pairs of equal
    duration.
    """
    shot_span = make_span(start, end)
    move_duration = shot_span.duration / len(moves)
    micro_segments = tuple(
        MicroSegment(
            f"shot-{shot_number}.micro-{move_index + 1}",
            Span(shot_span.start + move_index * move_duration, shot_span.start + (move_index + 1) * move_duration),
            (CameraMove(Motion(motion), 127, round(speed * 2047)),),
        )
        for move_index, (motion, speed) in enumerate(moves)
    )
    keyframe = Keyframe(
        f"shot-{shot_number}.key-1",
        Span(shot_span.start, shot_span.start + Fraction(1, 25)),
        *_compute_descriptors(seed_or_colour),
    )
    return Shot(
        f"shot-{shot_number}", shot_span, None, None, MotionActivity(activity), micro_segments, (keyframe,), **fields
    )


def make_description(name, *scenes, **fields):
    """Build a description of the video `name`. Each of `scenes` is a list of shots."""
    groups = tuple(
        Group(f"scene-{scene_number}", Span(shots[0].span.start, shots[-1].span.end_exclusive), tuple(shots))
        for scene_number, shots in enumerate(scenes, 1)
    )
    media = Media(name, name.encode().hex(), frame_rate=Fraction(25), start_timecode="10:00:00:00")
    video_span = Span(groups[0].span.start, groups[-1].span.end_exclusive)
    return Description(media, video_span, groups, tool="mp7gen 0.1.0", **fields)


def make_static_description(name, *seeds_or_colours, shot_seconds=2):
    """Build a description of the video `name`, with one static shot for each of `seeds_or_colours`."""
    shots = [
        make_shot(shot_index + 1, shot_index * shot_seconds, (shot_index + 1) * shot_seconds, seed_or_colour)
        for shot_index, seed_or_colour in enumerate(seeds_or_colours)
    ]
    return make_description(name, shots)


def replace_shot(description, shot_index, **changes):
    """Return `description` with `changes` applied to the shot at `shot_index`."""
    shot_id = description.shots[shot_index].id

    def visit_node(node):
        if isinstance(node, Group):
            return replace(node, children=tuple(map(visit_node, node.children)))
        return replace(node, **changes) if node.id == shot_id else node

    return replace(description, scenes=tuple(map(visit_node, description.scenes)))


def add_manual_edits(path, *, title, shot_index, annotation):
    """Set the title, and the annotation of one shot, in the description file at `path`."""
    description = replace_shot(mp7gen.read(path), shot_index, annotations=(annotation,))
    mp7gen.write(replace(description, metadata=replace(description.metadata, title=title)), path)


def read_stored_files(store):
    """Return the content of each XML file in `store`, by name."""
    return {path.name: path.read_bytes() for path in sorted(store.glob("*.xml"))}


def describe_with_faults(path, *arguments):
    """Describe a video, but crash, hang or raise if its stem is "crash", "hang" or "bug"."""
    if Path(path).stem == "crash":
        os.kill(os.getpid(), KILL_SIGNAL)
    if Path(path).stem == "hang":
        time.sleep(600)
    if Path(path).stem == "bug":
        raise IndexError("off by one")
    return ingest_jobs.describe_video(path, *arguments)


def describe_or_block(path, *arguments):
    """Describe a video. The first call for the stem "slow" writes its parent's process id and blocks until killed."""
    pid_path = Path(path).with_name("started.txt")
    if Path(path).stem == "slow" and not pid_path.exists():
        pid_path.with_suffix(".log").write_text(str(os.getppid()))
        pid_path.with_suffix(".log").rename(pid_path)
        time.sleep(600)
    return ingest_jobs.describe_video(path, *arguments)


def wait_until(condition, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {timeout_seconds} s"
        time.sleep(0.005)
