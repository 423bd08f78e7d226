"""Assign a video's frame embeddings to its shots, and find what each shot has in common with similar shots."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.model import Shot

_MAX_NEIGHBOUR_COUNT = 5
_MAX_NEIGHBOUR_DISTANCE_SHOTS = 100  # This keeps the time linear in the number of shots.
# A neighbour's weight rises from 0 to 1 between these cosine similarities.
_MIN_SIMILARITY, _FULL_WEIGHT_SIMILARITY = 0.8, 0.9
_CONTEXT_WEIGHT = 0.3  # from a logistic regression of 440 model-labelled verdicts on 200 shots


class ShotEmbeddings(NamedTuple):
    shot: Shot
    embeddings: Floats  # of its frames, shape (n, dimension), with unit length
    weights: Floats  # the fraction of the shot that each frame represents


def iter_shot_embeddings(shots: Sequence[Shot], embeddings: FrameEmbeddings) -> Iterator[ShotEmbeddings]:
    """Yield the embeddings of each of `shots` that has any.

    A shot uses the frames that lie in it. If it has none, as after a split, it uses those that represent its time.
    """
    starts, frame_times, ends = embeddings.times.T / 1000
    for shot in shots:
        start, end = float(shot.span.start), float(shot.span.end_exclusive)
        overlaps = np.minimum(ends, end) - np.maximum(starts, start)
        is_used = (frame_times >= start) & (frame_times < end)
        if not is_used.any():
            is_used = 2 * overlaps > end - start
        if is_used.any():
            weights = overlaps[is_used].clip(1e-3).astype(np.float32)
            yield ShotEmbeddings(shot, normalise_rows(embeddings.codes[is_used]), weights / weights.sum())


def compute_context_offsets(shots: Sequence[ShotEmbeddings]) -> Iterator[Floats]:
    """Yield, for each of `shots`, the vector that moves its embeddings towards those of the most similar shots.

    A term that similar shots also support is more often right. A shot that resembles no other gets a zero vector.
    """
    if not shots:
        return
    means = np.array([shot.weights @ shot.embeddings for shot in shots])
    directions = normalise_rows(means)
    for index, direction in enumerate(directions):
        start_index = max(index - _MAX_NEIGHBOUR_DISTANCE_SHOTS, 0)
        similarities = directions[start_index : index + _MAX_NEIGHBOUR_DISTANCE_SHOTS + 1] @ direction
        nearest = np.argsort(-similarities)[: _MAX_NEIGHBOUR_COUNT + 1]  # The shot itself is among them.
        weights = np.interp(similarities[nearest], (_MIN_SIMILARITY, _FULL_WEIGHT_SIMILARITY), (0, 1))
        context = weights @ means[start_index + nearest] / max(weights.sum(), 1)
        yield np.asarray(_CONTEXT_WEIGHT * (context - means[index]), np.float32)
