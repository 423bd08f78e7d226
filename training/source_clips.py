"""Load the real footage for training: whole clips with their labels, and the shots between their transitions."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mp7gen.common.frames import FrameBatch, stack_vertically
from mp7gen.video.video_reader import VideoReader

FOLD_COUNT = 3
SOURCE_SIZE = (192, 120)
GRADUAL_KINDS = ("none", "dissolve", "fade", "wipe", "gradual")
UNKNOWN_KIND, UNCLEAR = len(GRADUAL_KINDS), -1
# These are split at their cuts by a simple threshold.
UNLABELLED_VIDEOS = ("copies/chair-orig-22-sd-bar.mp4", "copies/pattern-hd-no-bar.mp4", "talk/television-interview.mp4")
LABELLED_DIRECTORIES = ("edited", "films", "jump-cuts", "single")
SPARSE_DIRECTORY = "captioned"  # Also unlabelled, and at 3 frames per second, but with many different subjects.


@dataclass
class FrameLabels:
    """Per-frame labels: whether the frame follows a cut, and the index in GRADUAL_KINDS of its gradual transition."""

    cut: np.ndarray
    kind: np.ndarray

    @classmethod
    def make_empty(cls, frame_count: int) -> FrameLabels:
        return cls(np.zeros(frame_count, np.int8), np.zeros(frame_count, np.int8))

    def select_frames(self, frame_indices: np.ndarray) -> FrameLabels:
        """Return the labels of `frame_indices`. A transition that falls between two of those frames becomes a cut."""

        def has_flag_since_previous(flags: np.ndarray) -> np.ndarray:
            return np.diff(np.cumsum(flags)[frame_indices], prepend=0) > 0

        kind = self.kind[frame_indices]
        has_skipped_transition = has_flag_since_previous(self.kind > 0) & (kind <= 0) & (np.roll(kind, 1) <= 0)
        cut = has_flag_since_previous(self.cut) | has_skipped_transition
        return FrameLabels(
            cut.astype(np.int8), np.where(has_flag_since_previous(self.kind == UNCLEAR), np.int8(UNCLEAR), kind)
        )


@dataclass
class SourceClip:
    """A decoded video, and the images of each of its usable shots. `labels` is None if the video is unlabelled."""

    images: np.ndarray  # Shape (frames, rows, columns, 3), in YUV.
    aspect_ratio: float
    shots: list[np.ndarray]
    labels: FrameLabels | None
    frame_rate: float  # In frames per second.


def list_videos(footage_directory: Path) -> list[Path]:
    paths = [
        path
        for name in (*LABELLED_DIRECTORIES, SPARSE_DIRECTORY)
        for path in sorted((footage_directory / name).iterdir())
    ]
    return [path for path in paths if path.suffix != ".json"] + [footage_directory / name for name in UNLABELLED_VIDEOS]


def get_fold(video_path: Path) -> int:
    """Return a video's cross-validation fold. Names with a common prefix may share footage, so they share a fold."""
    return zlib.crc32(video_path.name[:7].encode()) % FOLD_COUNT


def _parse_labels(ground_truth: dict, seconds: np.ndarray) -> FrameLabels:
    labels = FrameLabels.make_empty(len(seconds))
    for transition in ground_truth["transitions"]:
        first, end = np.searchsorted(seconds, np.array(transition["seconds"]) - 0.005)
        if transition["kind"] == "cut":
            labels.cut[first] = 1
        else:
            labels.kind[first:end] = (
                UNKNOWN_KIND if transition["kind"] == "gradual" else GRADUAL_KINDS.index(transition["kind"])
            )
    for span in ground_truth.get("unclear", []):
        first, end = np.searchsorted(seconds, span)
        labels.kind[max(first - 2, 0) : end + 2] = UNCLEAR
    return labels


def _estimate_labels(luma: np.ndarray) -> FrameLabels:
    subsampled = luma[:, ::4, ::4].astype(np.float32)
    change = np.r_[0, abs(np.diff(subsampled, axis=0)).mean(axis=(1, 2))]
    neighbour_max = np.maximum.reduce([np.roll(change, shift) for shift in (-2, -1, 1, 2)])
    labels = FrameLabels.make_empty(len(luma))
    # A false cut only splits a shot, but a missed cut would corrupt the labels.
    labels.cut[change > 1.1 * neighbour_max + 1] = 1
    labels.cut[(change > 1.25 * np.minimum(np.roll(change, 1), np.roll(change, -1)) + 8)] = 1
    # Fades occur around blank frames.
    labels.kind[np.convolve(subsampled.std(axis=(1, 2)) < 5, np.ones(61), "same") > 0] = UNCLEAR
    return labels


def _estimate_sparse_labels(luma: np.ndarray) -> FrameLabels:
    """Label a cut wherever consecutive frames are not clearly similar, since sparse frames differ a lot anyway."""
    subsampled = luma[:, ::4, ::4].reshape(len(luma), -1).astype(np.float32)
    subsampled -= subsampled.mean(axis=1, keepdims=True)
    subsampled /= np.linalg.norm(subsampled, axis=1, keepdims=True) + 1
    change = np.r_[0, 1 - np.vecdot(subsampled[1:], subsampled[:-1])]
    labels = FrameLabels.make_empty(len(luma))
    labels.cut[(change > 0.55) | (change > 2 * np.minimum(np.roll(change, 1), np.roll(change, -1)) + 0.1)] = 1
    return labels


def load_clip(video_path: Path) -> SourceClip:
    with VideoReader(video_path, size=SOURCE_SIZE) as source:
        frames = FrameBatch.concatenate_batches(list(source.decode_batches()))
    luma = stack_vertically(frames.luma)
    planes = [luma, *(cv2.resize(stack_vertically(frames.chroma[:, plane]), luma.shape[::-1]) for plane in (0, 1))]
    images = cv2.merge(planes).reshape(*frames.luma.shape, 3)
    ground_truth_path = video_path.with_name(video_path.name + ".truth.json")
    is_labelled = video_path.parent.name in LABELLED_DIRECTORIES
    if not is_labelled:
        estimate_labels = _estimate_sparse_labels if video_path.parent.name == SPARSE_DIRECTORY else _estimate_labels
        labels = estimate_labels(frames.luma)
    elif video_path.parent.name == "single":
        labels = FrameLabels.make_empty(len(frames))
    else:
        labels = _parse_labels(json.loads(ground_truth_path.read_text()), frames.seconds)
    is_near_transition = np.convolve(labels.kind != 0, np.ones(5), "same") > 0
    edges = np.flatnonzero(labels.cut | np.diff(is_near_transition, prepend=False))
    shots = [
        shot[1:-1]
        for shot, is_excluded in zip(np.split(images, edges), np.split(is_near_transition, edges), strict=True)
        if not is_excluded.any()
    ]
    shots = [shot for shot in shots if len(shot) >= 10 and shot[len(shot) // 2, ..., 0].std() > 6]
    return SourceClip(
        images, float(source.aspect), shots, labels if is_labelled else None, 1 / np.median(np.diff(frames.seconds))
    )
