"""Types and post-processing shared by the network and watershed methods of shot boundary detection."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import Bytes
from mp7gen.model import TransitionKind

# A fade passes through a frame with less than this fraction of the contrast at its ends. In the real clips, fades reach
# 0.13 or less, and dissolves 0.19 or more.
MAX_FADE_CONTRAST_RATIO = 0.16
MAX_UNRELATED_CORRELATION = 0.5  # Two frames with a lower correlation show different views. Set by judgement.
EXTENT_TOLERANCE_FRAMES = 3  # The accuracy of a gradual transition's first and end frames.
MIN_SHOT_SECONDS = 0.07  # One frame of film or video is a flash or a blend of two fields. Two frames are a shot.


@dataclass(frozen=True, order=True)
class ShotBoundary:
    """A transition that covers the frames from `first` up to `end`. For a cut, both are the new shot's first frame."""

    first: int
    end: int
    kind: TransitionKind
    confidence: float

    @property
    def frame(self) -> int:
        """The frame at which the new shot starts: the middle of the transition."""
        return (self.first + self.end) // 2

    def apply_offset(self, offset_frames: int) -> ShotBoundary:
        return replace(self, first=self.first + offset_frames, end=self.end + offset_frames)


class BoundarySignals(NamedTuple):
    """The per-frame arrays that boundary detection reads."""

    transition_features: Floats
    mdfd: Floats
    # Seconds since the previous measured frame.
    intervals: Array
    centred_luma: Floats  # Each thumbnail's luma, flattened, minus its mean.
    luma: list[Bytes]  # Views of the whole frames. Few are read, so they are never copied.

    @classmethod
    def from_features(cls, features: FrameFeatures) -> BoundarySignals:
        luma = features.thumbnails[..., 0].reshape(len(features), -1).astype(np.float32)
        centred_luma = luma - luma.mean(axis=1, keepdims=True)
        return cls(features.transition_features, features.mdfd, features.intervals, centred_luma, list(features.luma))

    @classmethod
    def concatenate_parts(cls, parts: list[BoundarySignals]) -> BoundarySignals:
        arrays = map(np.concatenate, zip(*(part[:-1] for part in parts), strict=True))
        transition_features, mdfd, intervals, centred_luma = arrays
        return cls(transition_features, mdfd, intervals, centred_luma, [frame for part in parts for frame in part.luma])

    def select_frames(self, rows: slice) -> BoundarySignals:
        return BoundarySignals(
            self.transition_features[rows],
            self.mdfd[rows],
            self.intervals[rows],
            self.centred_luma[rows],
            self.luma[rows],
        )

    def compute_contrasts(self, frames: slice) -> Floats:
        luma_stds: Floats = self.centred_luma[frames].std(axis=1)
        return luma_stds

    def compute_correlation(self, first_frame: int, second_frame: int) -> float:
        """Return the correlation of two frames, which is insensitive to lighting. It is about 0 if either is blank."""
        a, b = self.centred_luma.take([first_frame, second_frame], axis=0, mode="clip")
        return float(a @ b / np.sqrt((a @ a + len(a)) * (b @ b + len(b))))


def classify_fade(boundary: ShotBoundary, signals: BoundarySignals) -> ShotBoundary:
    """Return `boundary` as a fade if it includes or adjoins a blank frame, and turn any other fade into a dissolve.

    Cuts and wipes are returned unchanged.
    """
    if boundary.kind in (TransitionKind.CUT, TransitionKind.WIPE):
        return boundary
    contrasts = signals.compute_contrasts(slice(max(boundary.first - 2, 0), boundary.end + 2))
    if contrasts.min() < MAX_FADE_CONTRAST_RATIO * contrasts.max():
        return replace(boundary, kind=TransitionKind.FADE)
    return replace(boundary, kind=TransitionKind.DISSOLVE) if boundary.kind is TransitionKind.FADE else boundary


def suppress_close_boundaries(boundaries: Iterable[ShotBoundary], intervals: Array) -> list[ShotBoundary]:
    """Return the sorted `boundaries` that leave room for a shot between them and at both ends of `intervals`.

    In a conflict, a fade wins, and then the higher confidence.
    """
    frame_count, is_short_interval = len(intervals), np.append(intervals < MIN_SHOT_SECONDS, False)
    is_blocked = np.zeros(frame_count + 2, bool)  # True for frames at which no further shot can start.
    is_blocked[[0, frame_count]] = True
    is_blocked[1] |= is_short_interval[1]
    is_blocked[frame_count - 1] |= is_short_interval[frame_count - 1]
    accepted = []
    # A cut to black followed by a fade-in is one transition, so fades take priority over cuts.
    for boundary in sorted(
        boundaries, key=lambda candidate: (candidate.kind is not TransitionKind.FADE, -candidate.confidence)
    ):
        first, end = boundary.first, boundary.end
        if first < end and (first < EXTENT_TOLERANCE_FRAMES or end > frame_count - EXTENT_TOLERANCE_FRAMES):
            continue  # A fade at the start or end has no shot on its other side.
        if first + 1 == end and is_short_interval[first]:
            continue  # A blend of two fields is a cut.
        if not is_blocked[first : max(end, first + 1)].any():
            next_frame = first + 1 if first == end else end
            is_blocked[first - int(is_short_interval[first]) : end + 1 + int(is_short_interval[next_frame])] = True
            accepted.append(boundary)
    return sorted(accepted)
