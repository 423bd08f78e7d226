"""Simulate the decoder's frame skipping, with the B-frame patterns of typical encoders."""

import numpy as np

from mp7gen.common.frames import FrameBatch
from training.source_clips import FrameLabels
from training.synthetic_shots import Rng

# For each length of a group of frames that ends in a P-frame: the offsets of its non-reference B-frames.
SKIPPED_OFFSETS_BY_LENGTH = {1: (), 2: (0,), 3: (1,), 4: (0, 2)}
LENGTH_DISTRIBUTIONS = ([0.03, 0.07, 0.1, 0.8], [0.2, 0.25, 0.15, 0.4], [0, 0, 0, 1], [0, 0, 1, 0], [0.1, 0.9, 0, 0])


def skip_b_frames(frames: FrameBatch, labels: FrameLabels, rng: Rng) -> FrameBatch:
    subsampled = frames.luma[:, ::4, ::4].astype(np.float32)
    change = np.r_[0, abs(np.diff(subsampled, axis=0)).mean(axis=(1, 2))]
    length_probabilities = LENGTH_DISTRIBUTIONS[rng.choice(5, p=[0.4, 0.3, 0.15, 0.1, 0.05])]
    large_packet_probability = rng.uniform(0.03, 0.25)
    is_decoded, first = np.ones(len(frames), bool), 1
    while True:
        length = rng.choice(list(SKIPPED_OFFSETS_BY_LENGTH), p=length_probabilities)
        if (end := first + length) >= len(frames):
            break
        # Groups with large packets are fully decoded. Most cuts and other sudden changes produce large packets.
        is_sudden = change[first:end].max() > 1.7 * np.median(change[max(first - 12, 0) : end + 12]) + 0.3
        if rng.random() > (0.95 if labels.cut[first:end].any() else 0.75 if is_sudden else large_packet_probability):
            is_decoded[[first + offset for offset in SKIPPED_OFFSETS_BY_LENGTH[length]]] = False
        first = end
    return frames[np.flatnonzero(is_decoded)]
