"""A description of samples/tour.mp4 built from its ground truth, so that tests do not depend on the analysis."""

import hashlib
import json
import shutil
from fractions import Fraction
from functools import cache
from itertools import groupby

import cv2

import mp7gen
from mp7gen.descriptors.image_descriptors import describe_image
from mp7gen.model import (
    CameraMove,
    Cluster,
    Description,
    Group,
    Keyframe,
    Media,
    MicroSegment,
    Motion,
    Shot,
    Span,
    Transition,
    TransitionKind,
)
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.search.search_results import Hit
from mp7gen.video.decoding.stills import extract_stills
from tests.conftest import PROJECT_ROOT

VIDEO_PATH = PROJECT_ROOT / "samples" / "tour.mp4"
MOTION_BY_TRUTH_NAME = {motion.title().replace("-", ""): motion for motion in Motion}


def make_frame_span(first_frame, end_frame):
    return Span(Fraction(first_frame, 25), Fraction(end_frame, 25))


@cache
def build_description():
    """Return the description, with a keyframe at the middle of each camera move. Its media URI is "tour.mp4"."""
    truth = json.loads(VIDEO_PATH.with_name("tour.mp4.truth.json").read_text())
    middle_frames = [sum(phase["frames"]) // 2 for phase in truth["phases"]]
    keyframe_descriptors = extract_stills(
        VIDEO_PATH,
        [middle_frame / 25 for middle_frame in middle_frames],
        lambda _, rgb: describe_image(cv2.resize(rgb, (128, 80), interpolation=cv2.INTER_AREA)),
    )
    pairs_by_shot = []
    for number, (phase, middle_frame, descriptors) in enumerate(
        zip(truth["phases"], middle_frames, keyframe_descriptors, strict=True)
    ):
        if phase["starts_shot"]:
            pairs_by_shot.append([])
        move = CameraMove(MOTION_BY_TRUTH_NAME[phase["motions"][0]], 127)
        micro_segment = MicroSegment(f"micro-{number}", make_frame_span(*phase["frames"]), (move,))
        pairs_by_shot[-1].append(
            (micro_segment, Keyframe(f"key-{number}", make_frame_span(middle_frame, middle_frame + 1), *descriptors))
        )
    shots = []
    for number, pairs in enumerate(pairs_by_shot, 1):
        micro_segments, keyframes = zip(*pairs, strict=True)
        span = Span(micro_segments[0].span.start, micro_segments[-1].span.end_exclusive)
        shots.append(Shot(f"shot-{number}", span, micro_segments=micro_segments, keyframes=keyframes))

    truth_by_shot = dict(zip(shots, truth["shots"], strict=True))
    scenes = [tuple(scene_shots) for _, scene_shots in groupby(shots, lambda shot: truth_by_shot[shot]["scene"])]
    setups = dict.fromkeys(shot_truth["setup"] for shot_truth in truth_by_shot.values())
    data = VIDEO_PATH.read_bytes()
    return Description(
        Media("tour.mp4", hashlib.sha256(data).hexdigest(), len(data), aspect=Fraction(16, 9), frame_rate=Fraction(25)),
        Span(Fraction(0), shots[-1].span.end_exclusive),
        tuple(
            Group(f"scene-{number}", Span(scene_shots[0].span.start, scene_shots[-1].span.end_exclusive), scene_shots)
            for number, scene_shots in enumerate(scenes, 1)
        ),
        tuple(
            Transition(
                transition["kind"],
                make_frame_span(*(round(25 * seconds) for seconds in transition["seconds"])),
                TransitionKind(transition["kind"]),
            )
            for transition in truth["transitions"]
            if transition["kind"] != "cut"
        ),
        index=tuple(
            Cluster(name, tuple(shot.id for shot in shots if truth_by_shot[shot]["setup"] == name)) for name in setups
        ),
    )


def write_description(directory, *, is_online=True, description=None):
    """Write `description` (default: the tour's) to `directory` and return its path. Copy the video if `is_online`."""
    directory.mkdir(exist_ok=True)
    mp7gen.write(description or build_description(), directory / "tour.xml")
    if is_online:
        shutil.copy(VIDEO_PATH, directory)
    return directory / "tour.xml"


def make_shot_hit(description_path, shot_number):
    """Return a search hit for the shot `shot_number`, counted from 1."""
    description, shot = build_description(), build_description().shots[shot_number - 1]
    return Hit(
        "tour.mp4",
        description_path.with_suffix(".mp4"),
        description_path,
        shot.id,
        SegmentLevel.SHOT,
        shot.span,
        description.media,
        description.span,
    )
