"""Select the frames to embed: the middle of each shot, or of each interval of a few seconds in a long shot.

Shot boundaries are known only some seconds after their frames are decoded, so frames are buffered until then.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from mp7gen.common.frames import Bytes

EMBEDDING_INTERVAL_SECONDS = 2.5  # on 200 clips of MSR-VTT, 1.8 gave no better retrieval
MAX_STATIC_SECONDS = 30.0  # the longest time that one frame represents in a static shot
# A frame is a duplicate if its 16x16 thumbnail differs by less than this mean, in 8-bit levels. A speaker's gestures
# give 2 to 4.
MIN_THUMBNAIL_DIFFERENCE = 4.0
_TIME_TOLERANCE_SECONDS = 1e-6  # absorbs the rounding of a shot's start time


class SelectedFrame(NamedTuple):
    """The frame at `frame_seconds`. It represents the time from `start_seconds` to the next selection's start."""

    start_seconds: float
    frame_seconds: float
    image: Bytes
    is_first_in_shot: bool


class FrameSelector:
    """Selects frames from a stream. The selection does not depend on how late the shot starts are reported."""

    def __init__(self) -> None:
        self._pending_frames: deque[tuple[float, Bytes]] = deque()
        self._shot_starts: deque[float] = deque()
        self._complete_until_seconds = -inf
        self.unsampled_shot_starts: list[float] = []  # shots so short that they contain no sampled frame
        self._next_start_seconds: float | None = None  # the first time that no selected frame represents
        # The start time and thumbnail of the latest selected frame in the current shot.
        self._last_selection: tuple[float, Bytes] | None = None

    def add_frame(self, seconds: float, image: Bytes) -> None:
        self._pending_frames.append((seconds, image))

    def add_shot_starts(self, start_seconds: Iterable[float], complete_until_seconds: float) -> None:
        """Record the start times of newly detected shots. All starts before `complete_until_seconds` are now known."""
        self._shot_starts.extend(start_seconds)
        self._complete_until_seconds = complete_until_seconds

    def select_frames(self, video_end_seconds: float | None = None) -> Iterator[SelectedFrame]:
        """Yield the frames that can be selected so far, or all remaining ones if `video_end_seconds` is given."""
        while self._pending_frames:
            if self._next_start_seconds is None:
                self._next_start_seconds = self._pending_frames[0][0]
            start, last_frame_seconds = self._next_start_seconds, self._pending_frames[-1][0]
            while self._shot_starts and self._shot_starts[0] <= start + _TIME_TOLERANCE_SECONDS:
                self._shot_starts.popleft()
                self._last_selection = None
            known_until_seconds = min(self._complete_until_seconds, last_frame_seconds)
            if video_end_seconds is None and known_until_seconds < start + 3 * EMBEDDING_INTERVAL_SECONDS:
                return
            if self._shot_starts:
                shot_end = self._shot_starts[0]
            else:
                shot_end = inf if video_end_seconds is None else max(video_end_seconds, last_frame_seconds + 1e-3)
            remaining_seconds = shot_end - start
            if remaining_seconds > 2.5 * EMBEDDING_INTERVAL_SECONDS:
                interval_seconds = EMBEDDING_INTERVAL_SECONDS
            else:  # The last few intervals of a shot divide its remaining time equally.
                interval_seconds = remaining_seconds / max(round(remaining_seconds / EMBEDDING_INTERVAL_SECONDS), 1)
            stop = self._next_start_seconds = start + interval_seconds
            sample_count = bisect_left(
                self._pending_frames, stop - _TIME_TOLERANCE_SECONDS, key=lambda sample: sample[0]
            )
            samples = list(islice(self._pending_frames, sample_count))
            for _ in samples:
                self._pending_frames.popleft()
            if samples:
                frame_seconds, image = min(samples, key=lambda sample: abs(sample[0] - (start + stop) / 2))
                is_first_in_shot = self._last_selection is None
                if self._accept_if_changed(start, image):
                    yield SelectedFrame(start, frame_seconds, image, is_first_in_shot)
            elif self._last_selection is None:
                self.unsampled_shot_starts.append(start)

    def _accept_if_changed(self, start_seconds: float, image: Bytes) -> bool:
        """Record `image` as selected and return True, unless it duplicates a recent selection in this shot."""
        thumbnail = np.asarray(cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA), np.uint8)
        if self._last_selection:
            previous_start, previous_thumbnail = self._last_selection
            if (
                start_seconds - previous_start < MAX_STATIC_SECONDS
                and cv2.absdiff(thumbnail, previous_thumbnail).mean() < MIN_THUMBNAIL_DIFFERENCE
            ):
                return False
        self._last_selection = start_seconds, thumbnail
        return True
