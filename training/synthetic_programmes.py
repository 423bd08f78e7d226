"""Generate training examples: programmes with known transitions, and their transition features."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mp7gen.analysis.features.frame_features import extract_features
from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, FrameBatch
from mp7gen.video.video_reader import BATCH_FRAME_COUNT
from training import degradations
from training.distractors import add_distractors
from training.frame_skipping import skip_b_frames
from training.source_clips import GRADUAL_KINDS, UNCLEAR, FrameLabels, SourceClip
from training.synthetic_shots import (
    BLACK,
    WHITE,
    CameraSetup,
    Rng,
    apply_gain_and_offset,
    render_shot,
    render_slide,
    render_snow,
    render_title_card,
    sample_log_uniform,
)
from training.transition_effects import TRANSITION_EFFECTS

PROGRAMME_FRAMES = 900
HELD_PROGRAMME_FRAMES = 3000  # The length of a programme in which each image is repeated many times.
MAX_DISSOLVE_FRAMES = 200  # Over six seconds at 30 frames per second.


@dataclass(frozen=True)
class EditingStyle:
    """The random distributions from which a programme is edited. Lengths are in frames."""

    transition_probabilities: dict[str, float]
    speed_factor_range: tuple[float, float] = 1, 1  # Passed to `render_shot`.
    shot_length_range: tuple[int, int] = 12, 130
    camera_motion_probability: float = 0.35
    same_clip_probability: float = 0.5  # Consecutive shots from one clip have similar colours.
    mean_occluder_count: float = 0  # Per shot.
    has_slow_transitions: bool = False


_MIXED_TRANSITIONS = {
    "cut": 0.47,
    "jump": 0.13,
    "reframe": 0.03,
    "dissolve": 0.18,
    "fade": 0.09,
    "wipe": 0.075,
    "gradual": 0.025,
}
_LOW_RATE_TRANSITIONS = {"cut": 0.77, "dissolve": 0.11, "fade": 0.07, "wipe": 0.05}
SPECIAL_SHOT_PROBABILITIES = {"": 0.89, "title": 0.065, "blank": 0.035, "snow": 0.01}
EDITING_STYLES = {
    "mixed": EditingStyle(_MIXED_TRANSITIONS),
    "action": EditingStyle(
        {"cut": 1},
        speed_factor_range=(1, 3),
        shot_length_range=(8, 70),
        camera_motion_probability=0.7,
        same_clip_probability=0.95,
        mean_occluder_count=1.5,
    ),
    "slow": EditingStyle(
        {"cut": 0.4, "dissolve": 0.5, "fade": 0.1},
        shot_length_range=(40, 250),
        camera_motion_probability=0.2,
        same_clip_probability=0.3,
        has_slow_transitions=True,
    ),
}


def _sample_by_size(items: list, sizes: list[int], rng: Rng):
    """Return one of `items`, with a probability proportional to the square root of its size."""
    weights = np.sqrt(sizes)
    return items[rng.choice(len(items), p=weights / weights.sum())]


def _compute_luma_difference(first: np.ndarray, second: np.ndarray) -> float:
    return float(cv2.absdiff(first, second)[..., 0].mean())


def _sample_next_setup(
    transition: str, previous_setup: CameraSetup, previous_length: int, clip: SourceClip, rng: Rng
) -> CameraSetup:
    if transition == "jump":
        return replace(
            previous_setup,
            start_frame=previous_setup.start_frame
            + int(previous_length * previous_setup.speed + sample_log_uniform(rng, 15, 300)),
        )
    if transition == "reframe":
        zoom = previous_setup.zoom * sample_log_uniform(rng, 1.15, 1.8) if previous_setup.zoom < 1.3 else 1.0
        return replace(
            previous_setup,
            start_frame=previous_setup.start_frame + int(previous_length * previous_setup.speed),
            zoom=zoom,
            centre=np.zeros(2),
        )
    new_setup = CameraSetup.sample_random(_sample_by_size(clip.shots, [len(run) for run in clip.shots], rng), rng)
    return replace(new_setup, gain=previous_setup.gain) if rng.random() < 0.5 else new_setup


def make_low_rate_style(stride: int) -> EditingStyle:
    """Return the style of a programme that keeps one frame in every `stride`."""
    return EditingStyle(
        _LOW_RATE_TRANSITIONS,
        speed_factor_range=(stride, stride),
        shot_length_range=(max(40 // stride, 1), 20 + 200 // stride),
        camera_motion_probability=0.2,
    )


def _sample_transition_length(transition: str, style: EditingStyle, rng: Rng) -> int:
    if transition not in TRANSITION_EFFECTS:
        return 0
    frame_count = (
        rng.uniform(50, MAX_DISSOLVE_FRAMES)
        if style.has_slow_transitions
        else sample_log_uniform(rng, *TRANSITION_EFFECTS[transition][1:])
    )
    return int(frame_count / style.speed_factor_range[0] + (style.speed_factor_range[0] > 1))


def edit_programme(
    clips: list[SourceClip], style: EditingStyle, rng: Rng, min_frame_count: int = PROGRAMME_FRAMES
) -> tuple[np.ndarray, FrameLabels]:
    """Edit a programme from the shots of `clips`, and return its images and labels."""
    clips = [clip for clip in clips if clip.shots]
    is_low_rate = style.speed_factor_range[0] >= 8
    sizes = [min(sum(map(len, clip.shots)), 6000) / (1 if is_low_rate or clip.frame_rate > 10 else 8) for clip in clips]
    images = np.empty((min_frame_count + 700, FRAME_HEIGHT, FRAME_WIDTH, 3), np.float32)
    labels = FrameLabels.make_empty(len(images))
    clip = _sample_by_size(clips, sizes, rng)
    setup = CameraSetup.sample_random(clip.shots[0], rng)
    in_burst = False  # A burst is a run of very short shots.
    end, length, transition, overlap, was_blank = 0, 0, "cut", 0, False
    while end < min_frame_count:
        next_transition = str(
            rng.choice(list(style.transition_probabilities), p=list(style.transition_probabilities.values()))
        )
        next_transition = "cut" if in_burst and rng.random() < 0.7 else next_transition
        next_overlap = _sample_transition_length(next_transition, style, rng) * (end + overlap < 0.9 * min_frame_count)
        if transition not in ("jump", "reframe") and (
            len(clip.shots) < 3 or rng.random() > style.same_clip_probability
        ):
            clip = _sample_by_size(clips, sizes, rng)
        previous_setup, setup = setup, _sample_next_setup(transition, setup, length, clip, rng)
        if clip.frame_rate < 10:  # Sparse frames are used at their own rate, or as stills.
            setup = replace(
                setup, speed=is_low_rate / style.speed_factor_range[0] * (1 + (style.speed_factor_range[0] > 20))
            )
        in_burst = rng.random() < (0.7 if in_burst else 0.08) / style.speed_factor_range[0]
        non_transition_length = int(sample_log_uniform(rng, *((2, 8) if in_burst else style.shot_length_range)))
        is_continuous = bool({transition, next_transition} & {"jump", "reframe"})
        special_kind = (
            ""
            if is_continuous or was_blank
            else rng.choice(list(SPECIAL_SHOT_PROBABILITIES), p=list(SPECIAL_SHOT_PROBABILITIES.values()))
        )
        is_blank = special_kind == "blank" and {transition, next_transition} <= {"cut", "dissolve"}
        length = (
            overlap
            + non_transition_length
            + next_overlap
            + int(30 / style.speed_factor_range[0]) * (is_blank and bool(overlap + next_overlap))
        )
        if is_blank:
            shot = np.tile(WHITE * (rng.random() < 0.15), (length, FRAME_HEIGHT, FRAME_WIDTH, 1))
        elif special_kind == "title":
            shot = render_title_card(length, rng)
        elif special_kind == "snow":
            shot = render_snow(length, rng)
        else:
            has_camera_motion = not is_continuous and rng.random() < style.camera_motion_probability
            shot = render_shot(
                setup,
                length,
                rng,
                has_camera_motion=has_camera_motion,
                speed_factor=sample_log_uniform(rng, *style.speed_factor_range),
            )
            if style.speed_factor_range[0] == 1 or rng.random() < 0.4:
                add_distractors(
                    shot,
                    rng,
                    images[rng.integers(end)] if end else shot[0],
                    occluder_count=rng.poisson(style.mean_occluder_count),
                )

        first = end - overlap
        if overlap:
            shot[:overlap] = TRANSITION_EFFECTS[transition][0](images[first:end], shot[:overlap], rng)
            labels.kind[first:end] = GRADUAL_KINDS.index("fade" if is_blank or was_blank else transition)
            # One side of a fade may be a cut to or from the blank frame, which is also labelled as a cut.
            if transition == "fade" and overlap > 2:
                labels.cut[first] = (
                    _compute_luma_difference(images[first - 1], shot[0])
                    > 5 * _compute_luma_difference(shot[0], shot[1]) + 8
                )
                labels.cut[end] = (
                    _compute_luma_difference(*shot[overlap - 1 : overlap + 1])
                    > 5 * _compute_luma_difference(*shot[overlap - 2 : overlap]) + 8
                )
        elif end:
            motion_change = max(
                _compute_luma_difference(shot[0], shot[:2][-1]),
                _compute_luma_difference(images[max(end - 2, 0)], images[end - 1]),
            )
            change = _compute_luma_difference(images[end - 1], shot[0])
            # A jump cut that changes no more than the surrounding motion is invisible, so it is labelled UNCLEAR.
            is_invisible = change < 1 or (
                setup.source_frames is previous_setup.source_frames and change < 1.8 * motion_change + 1
            )
            labels.cut[end] = 1
            labels.kind[end] = -is_invisible
            # A cut between two fields.
            if rng.random() < 0.06 and not is_invisible and style.speed_factor_range[0] == 1:
                images[end - 1] = (images[end - 1] + shot[0]) / 2
        if (
            overlap
            and setup.source_frames is previous_setup.source_frames
            and transition != "fade"
            and not special_kind
        ):
            is_faint = _compute_luma_difference(images[first], shot[overlap]) < 8 or overlap > 25
            labels.kind[first:end] = UNCLEAR if is_faint else labels.kind[first]
        images[first : first + length] = shot
        end = first + length
        transition = next_transition if next_overlap or next_transition not in TRANSITION_EFFECTS else "cut"
        overlap = next_overlap
        was_blank = is_blank
    return images[:end], FrameLabels(labels.cut[:end], labels.kind[:end])


def make_slideshow(clips: list[SourceClip], rng: Rng) -> tuple[np.ndarray, FrameLabels, np.ndarray]:
    """Return the images, labels and timestamps of a sequence of slides or photographs.

    The frame rate is constant, or there is a frame only where the image changes.
    """
    source_shots = [source for clip in clips for source in clip.shots]
    interval_seconds, max_length = [(0.04, 60), (0.04, 7), (0.04, 27), (0.2, 12), (1, 2), (1, 6), (3, 1)][
        rng.integers(7)
    ]
    text_probability = rng.uniform(-0.5, 2) * (max_length not in (2, 7, 27))
    style_seed = int(rng.integers(1 << 30))
    shots = []
    for source in rng.permutation(len(source_shots))[: 600 // (max_length + 10)]:
        length = int(rng.integers(1 + 2 * (interval_seconds < 0.1), max_length + 1))
        if rng.random() < text_probability:
            # Slides last long enough to read.
            shots.append(render_slide(max(length, int(1.3 / interval_seconds) + 1), rng, style_seed))
        else:
            shots.append(
                render_shot(
                    CameraSetup.sample_random(source_shots[source], rng), 1, rng, has_camera_motion=False
                ).repeat(length, axis=0)
            )
    labels = FrameLabels.make_empty(sum(map(len, shots)))
    labels.cut[np.cumsum([len(shot) for shot in shots[:-1]])] = 1
    intervals = (
        np.exp(rng.uniform(0.3, 2.5, len(labels.cut)))
        if max_length == 1
        else np.full(len(labels.cut), interval_seconds)
    )
    return np.concatenate(shots), labels, np.cumsum(intervals)


def augment_clip(clip: SourceClip, stride: int, rng: Rng) -> tuple[np.ndarray, FrameLabels]:
    """Return every `stride`-th frame of `clip` and its labels, randomly reversed, mirrored, cropped or tinted."""
    frame_count = min(len(clip.images), PROGRAMME_FRAMES * stride)
    first, direction = rng.integers(len(clip.images) - frame_count + 1), rng.choice([1, -1])
    crop_divisor = rng.choice([12, 12, 5])
    rows, columns = (
        slice(rng.integers(side // crop_divisor), side - rng.integers(side // crop_divisor))
        for side in clip.images.shape[1:3]
    )
    frame_indices = np.arange(rng.integers(stride), frame_count, stride)
    excerpt = clip.images[first : first + frame_count][::direction]
    resized = np.stack(
        [cv2.resize(excerpt[frame, rows, columns], (FRAME_WIDTH, FRAME_HEIGHT)) for frame in frame_indices]
    )
    cut, kind = (values[first : first + frame_count][::direction] for values in (clip.labels.cut, clip.labels.kind))
    labels = FrameLabels(np.roll(cut, int(direction < 0)), kind).select_frames(frame_indices)
    resized = np.ascontiguousarray(resized[:, :: rng.choice([1, 1, -1]), :: rng.choice([1, -1])])
    gain = CameraSetup.sample_random(excerpt, rng).gain
    return apply_gain_and_offset(resized, gain, -BLACK * gain), labels


# Real clips are mostly motion with no transition, like users' footage.
PROGRAMME_KIND_PROBABILITIES = {
    "mixed": 0.3,
    "action": 0.11,
    "slow": 0.1,
    "low rate": 0.07,
    "held": 0.07,
    "stills": 0.05,
    "real": 0.3,
}
LOW_RATE_STRIDES, HELD_STRIDES = (2, 2, 3, 5, 8, 12, 25), (5, 8, 12, 12, 25)


def _generate_programme(clips: list[SourceClip], rng: Rng) -> tuple[FrameBatch, FrameLabels, float]:
    """Return a random programme as a batch of decoded frames, with its labels and aspect ratio."""
    kind = rng.choice(list(PROGRAMME_KIND_PROBABILITIES), p=list(PROGRAMME_KIND_PROBABILITIES.values()))
    aspect_ratio, frame_rate, seconds = rng.choice([16 / 9, 4 / 3]), rng.choice([24, 25, 30]), None
    if kind == "real":
        labelled_clips = [clip for clip in clips if clip.labels]
        clip = _sample_by_size(labelled_clips, [min(len(clip.images), 4000) ** 2 for clip in labelled_clips], rng)
        stride = 1 if rng.random() < 0.55 else int(rng.choice([2, 3, *LOW_RATE_STRIDES]))
        images, labels = augment_clip(clip, stride, rng)
        is_sped_up = stride <= 3 and rng.random() < 0.7  # Fast playback turns any motion into action footage.
        aspect_ratio, frame_rate = clip.aspect_ratio, clip.frame_rate / (1 if is_sped_up else stride)
    elif kind in ("low rate", "held"):
        stride = int(rng.choice(HELD_STRIDES if kind == "held" else LOW_RATE_STRIDES))
        length = HELD_PROGRAMME_FRAMES // stride if kind == "held" else PROGRAMME_FRAMES
        images, labels = edit_programme(clips, make_low_rate_style(stride), rng, length)
        frame_rate = frame_rate / stride
    elif kind == "stills":
        images, labels, seconds = make_slideshow(clips, rng)
    else:
        images, labels = edit_programme(clips, EDITING_STYLES[kind], rng)
    if rng.random() < {"real": 0.6, "stills": 0.2}.get(kind, 1):
        images, labels = degradations.apply_degradations(
            images, labels, rng, can_repeat_frames=seconds is None and frame_rate > 20
        )
    seconds = np.arange(len(images)) / frame_rate if seconds is None else seconds
    frames = degradations.to_frame_batch(images, seconds, rng, should_compress=rng.random() < 0.3)
    if kind == "held":
        frame_indices = np.arange(len(frames) * stride)
        frames = replace(
            frames[frame_indices // stride], frame_indices=frame_indices, seconds=frame_indices / (frame_rate * stride)
        )
        labels = labels.select_frames(frame_indices // stride)
    return frames, labels, aspect_ratio


def generate_example(clips: list[SourceClip], rng: Rng) -> tuple[np.ndarray, FrameLabels]:
    """Return the transition features and labels of one programme. Some have frames skipped, as by `--skip-frames`."""
    frames, labels, aspect_ratio = _generate_programme(clips, rng)
    if frames.seconds[1] - frames.seconds[0] < 0.045 and rng.random() < 0.2:
        frames = skip_b_frames(frames, labels, rng)
    batches = (frames[first : first + BATCH_FRAME_COUNT] for first in range(0, len(frames), BATCH_FRAME_COUNT))
    parts = [
        (frame_features.transition_features, frame_features.frame_indices)
        for frame_features in extract_features(batches, aspect_ratio)
    ]
    features, frame_indices = map(np.concatenate, zip(*parts, strict=True))
    return features, labels.select_frames(frame_indices)
