"""Kim's keyframe selection: add a keyframe when the accumulated and direct Cauchy distances both pass thresholds."""

import numpy as np

from mp7gen.common.arrays import Array, Floats
from mp7gen.descriptors.yuv_histograms import compute_cauchy_distance

# The direct threshold gives the real clips a keyframe about every two seconds. The accumulated threshold suppresses
# keyframes caused by slow lighting changes: it moves or removes 7% of keyframes, without increasing the distance from
# frames to their keyframe.
MIN_ACCUMULATED_DISTANCE, MIN_DIRECT_DISTANCE = 300.0, 75.0
MIN_KEYFRAME_GAP_SECONDS = 0.75  # Otherwise fast action would get several keyframes per second.
MIN_CHANGE_SECONDS = 0.15  # Longer than a flash.
_CHUNK_FRAMES = 128  # Frames compared in one vectorised step.


class KeyframeSelector:
    """Select the further keyframes of one shot, given the histograms and time of its first keyframe."""

    def __init__(self, histograms: Floats, seconds: float) -> None:
        self._keyframe_histograms, self._keyframe_seconds = histograms, seconds
        self._previous_histograms = histograms
        self._accumulated_distance = 0.0
        self._last_similar_seconds = seconds  # Time of the last frame that was similar to the keyframe.

    def select_keyframes(self, histograms: Floats, seconds: Array) -> list[int]:
        """Return the indices of the keyframes among the shot's next frames, given their `histograms` and `seconds`."""
        histogram_sequence = np.concatenate([self._previous_histograms[None], histograms])
        step_distances = compute_cauchy_distance(histogram_sequence[1:], histogram_sequence[:-1])
        self._previous_histograms = histogram_sequence[-1].copy()
        keyframe_indices, first = [], 0
        while first < len(histograms):
            chunk = slice(first, first + _CHUNK_FRAMES)
            accumulated_distances = self._accumulated_distance + np.cumsum(step_distances[chunk])
            is_distant = compute_cauchy_distance(histograms[chunk], self._keyframe_histograms) > MIN_DIRECT_DISTANCE
            similar_seconds = np.where(is_distant, self._last_similar_seconds, seconds[chunk])
            last_similar_seconds = np.maximum.accumulate(similar_seconds)
            is_eligible = seconds[chunk] - last_similar_seconds >= MIN_CHANGE_SECONDS
            is_eligible &= accumulated_distances > MIN_ACCUMULATED_DISTANCE
            is_eligible &= seconds[chunk] >= self._keyframe_seconds + MIN_KEYFRAME_GAP_SECONDS
            if is_eligible.any():
                frame = first + int(np.argmax(is_eligible))
                keyframe_indices.append(frame)
                self._keyframe_histograms = histograms[frame].copy()
                self._keyframe_seconds = self._last_similar_seconds = seconds[frame]
                self._accumulated_distance = 0.0
                first = frame + 1
            else:
                self._accumulated_distance = float(accumulated_distances[-1])
                self._last_similar_seconds = last_similar_seconds[-1]
                first = chunk.stop
        return keyframe_indices
