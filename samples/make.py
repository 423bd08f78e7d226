"""Generate the sample videos from scikit-image's photographs, with their ground truth as JSON."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np
import skimage.data
from numpy.typing import NDArray

FPS, WIDTH, HEIGHT = 25, 480, 270
SAMPLES_DIRECTORY = Path(__file__).parent
RgbFrame = NDArray[np.uint8]
# The centre's x and y and the visible width, in the photograph's pixels, and the roll in degrees.
CameraPose = tuple[float, float, float, float]


@dataclass(frozen=True)
class ShotSpec:
    """One shot. The camera starts at `start_pose`, and each of `moves` is a frame count and an end pose."""

    photograph: str
    scene: int
    start_pose: CameraPose
    moves: tuple[tuple[int, CameraPose | None], ...]  # None holds the camera still
    transition: str = "cut"
    transition_frames: int = 0


GALAXY_CAMERA_PATH = (310, 430, 520, 0), ((75, (640, 430, 520, 0)), (60, (640, 430, 520, 26)))
TOUR_SHOTS = (
    ShotSpec("camera", 0, (256, 190, 500, 0), ((35, None), (55, (256, 190, 390, 0)))),
    ShotSpec("rocket", 1, (320, 268, 560, 0), ((70, (320, 170, 560, 0)), (25, None)), "dissolve", 20),
    ShotSpec("astronaut", 1, (256, 150, 500, 0), ((45, None),)),
    ShotSpec("rocket", 1, (320, 230, 560, 0), ((40, None),)),
    ShotSpec("astronaut", 1, (256, 150, 500, 0), ((25, None), (55, (256, 150, 385, 0)))),
    ShotSpec("hubble_deep_field", 2, *GALAXY_CAMERA_PATH, "fade", 26),
    ShotSpec("coffee", 3, (300, 175, 410, 0), ((60, (300, 175, 570, 0)), (25, None)), "wipe", 16),
    ShotSpec("chelsea", 3, (255, 150, 380, 0), ((45, None),)),
    ShotSpec("coffee", 3, (300, 175, 570, 0), ((40, None),)),
    ShotSpec("chelsea", 3, (260, 150, 380, 0), ((45, (192, 150, 380, 0)), (25, None))),
    ShotSpec("camera", 4, (256, 190, 400, 0), ((45, (256, 190, 500, 0)), (25, None))),
)
SPECIMEN_SHOTS = (
    ShotSpec("immunohistochemistry", 0, (256, 130, 440, 0), ((75, (256, 370, 440, 0)),)),
    ShotSpec("coins", 1, (130, 150, 250, 0), ((75, (250, 150, 250, 0)),)),
    ShotSpec("hubble_deep_field", 2, *GALAXY_CAMERA_PATH),  # the same footage as in the tour
    ShotSpec("retina", 3, (600, 690, 1000, 0), ((75, (600, 690, 680, 0)),), "dissolve", 14),
)
CLIP_FRAMES = range(130, 255)


def render_shot(shot_spec: ShotSpec) -> Iterator[RgbFrame]:
    photograph = getattr(skimage.data, shot_spec.photograph)()
    if photograph.ndim == 2:
        photograph = (photograph[..., None] * np.array([1.0, 0.93, 0.8])).astype(np.uint8)  # sepia
    for frame_count, start, end in iter_camera_moves(shot_spec):
        for x, y, width, degrees in np.linspace(start, end, frame_count, endpoint=False):
            # Render at twice the size and downscale, so that fine detail does not alias.
            transform = cv2.getRotationMatrix2D((x, y), degrees, 2 * WIDTH / width)
            transform[:, 2] += (WIDTH - x, HEIGHT - y)
            supersampled = cv2.warpAffine(photograph, transform, (2 * WIDTH, 2 * HEIGHT), flags=cv2.INTER_CUBIC)
            yield cv2.resize(supersampled, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def iter_camera_moves(shot_spec: ShotSpec) -> Iterator[tuple[int, CameraPose, CameraPose]]:
    """Yield (frame count, start pose, end pose) for each camera move."""
    pose = shot_spec.start_pose
    for frame_count, target_pose in shot_spec.moves:
        yield frame_count, pose, target_pose or pose
        pose = target_pose or pose


def get_motion_names(start: CameraPose, end: CameraPose) -> list[str]:
    names = (
        ("PanLeft", "PanRight"),
        ("TiltUp", "TiltDown"),
        ("ZoomIn", "ZoomOut"),
        ("RollAnticlockwise", "RollClockwise"),
    )
    return [pair[after > before] for pair, before, after in zip(names, start, end, strict=True) if before != after]


def blend_transition(kind: str, outgoing: RgbFrame, incoming: RgbFrame, fraction: float) -> RgbFrame:
    if kind == "dissolve":
        return cv2.addWeighted(outgoing, 1 - fraction, incoming, fraction, 0)
    if kind == "fade":
        return cv2.convertScaleAbs(
            outgoing if fraction < 0.5 else incoming, alpha=max(0, abs(2 * fraction - 1) * 1.1 - 0.1)
        )
    return np.where(np.arange(WIDTH)[:, None] < fraction * WIDTH, incoming, outgoing)


def assemble_video(shot_specs: Iterable[ShotSpec]) -> tuple[list[RgbFrame], dict[str, object]]:
    """Return the frames of the joined shots, and the ground truth of their transitions, scenes and camera moves."""
    frames: list[RgbFrame] = []
    transitions, shots, phase_starts = [], [], []
    for shot_spec in shot_specs:
        first_frame, shot_frames = len(frames) - shot_spec.transition_frames, list(render_shot(shot_spec))
        for index, outgoing in enumerate(frames[first_frame:]):
            shot_frames[index] = blend_transition(
                shot_spec.transition, outgoing, shot_frames[index], (index + 1) / (shot_spec.transition_frames + 1)
            )
        frames[first_frame:] = shot_frames
        if first_frame:
            transitions.append(
                {
                    "kind": shot_spec.transition,
                    "seconds": [first_frame / FPS, (first_frame + shot_spec.transition_frames) / FPS],
                }
            )
        shots.append(
            {
                "middle": (first_frame + len(shot_frames) // 2) / FPS,
                "scene": shot_spec.scene,
                "setup": shot_spec.photograph,
            }
        )
        for index, (frame_count, start, end) in enumerate(iter_camera_moves(shot_spec)):
            phase_starts.append(
                (
                    first_frame if index else first_frame + shot_spec.transition_frames // 2,
                    get_motion_names(start, end) or ["Fixed"],
                    not index,
                )
            )
            first_frame += frame_count
    phases = [
        {"motions": names, "frames": [start, end], "starts_shot": starts_shot}
        for (start, names, starts_shot), (end, _, _) in pairwise([*phase_starts, (len(frames), [], False)])
    ]
    ground_truth = {
        "labelled_by": "construction",
        "fps": FPS,
        "transitions": transitions,
        "shots": shots,
        "phases": phases,
    }
    return frames, ground_truth


def degrade_frame(frame: RgbFrame, rng: np.random.Generator) -> RgbFrame:
    """Return `frame` downscaled, grey, low in contrast and noisy, with black bars and a caption."""
    grey = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), (320, 180), interpolation=cv2.INTER_AREA)
    noisy = (0.8 * grey + 25 + rng.normal(0, 5, grey.shape)).clip(0, 255).astype(np.uint8)
    letterboxed = cv2.copyMakeBorder(noisy, 30, 30, 0, 0, cv2.BORDER_CONSTANT)
    cv2.putText(letterboxed, "VIEWING COPY", (12, 198), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255, 1, cv2.LINE_AA)
    return cv2.cvtColor(letterboxed, cv2.COLOR_GRAY2RGB)


def write_sample(name: str, frames: list[RgbFrame], ground_truth: dict[str, object], *, crf: int) -> None:
    with av.open(str(SAMPLES_DIRECTORY / name), "w", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", FPS, {"crf": str(crf), "g": "50", "threads": "1"})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    (SAMPLES_DIRECTORY / f"{name}.truth.json").write_text(json.dumps(ground_truth) + "\n")


def main() -> None:
    rng = np.random.default_rng(7)
    tour_frames, ground_truth = assemble_video(TOUR_SHOTS)
    write_sample("tour.mp4", tour_frames, ground_truth, crf=23)
    write_sample("specimens.mp4", *assemble_video(SPECIMEN_SHOTS), crf=26)
    clip_ground_truth = {"video": "tour.mp4", "start": CLIP_FRAMES.start / FPS, "seconds": len(CLIP_FRAMES) / FPS}
    write_sample(
        "clip.mp4",
        [degrade_frame(tour_frames[frame_index], rng) for frame_index in CLIP_FRAMES],
        clip_ground_truth,
        crf=30,
    )


if __name__ == "__main__":
    main()
