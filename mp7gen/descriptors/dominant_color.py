"""Compute the DominantColor descriptor: an image's main colours. ISO leaves the clustering method to each tool."""

from math import sqrt

import numpy as np

from mp7gen.common.arrays import Array, compute_row_histograms
from mp7gen.common.frames import Bytes
from mp7gen.model import DominantColor

_MAX_COLOURS = 8
_TARGET_SAMPLE_COUNT = 1000
_KMEANS_ITERATIONS = 3
# Colours are compared as Y, Cb and Cr with chroma doubled, since hue distinguishes colours more than brightness.
_TO_OPPONENT = np.array([[0.299, 0.587, 0.114], [-0.337, -0.663, 1.0], [1.0, -0.837, -0.163]])
_MIN_SEED_DISTANCE = 40


def compute_dominant_colors(rgb: Bytes) -> list[DominantColor]:
    """Cluster a grid of pixels of each image in `rgb` by deterministic k-means."""
    stride = max(1, int(sqrt(rgb.shape[1] * rgb.shape[2] / _TARGET_SAMPLE_COUNT)))
    red, green, blue = pixels = np.moveaxis(rgb[:, ::stride, ::stride], 3, 0).astype(np.int16, order="C")
    # Quantise the pixels to 512 cells first, which leaves a few dozen points to cluster.
    cells = ((red >> 5 << 6) | (green >> 5 << 3) | (blue >> 5)).reshape(len(rgb), -1)
    counts, image_indices = compute_row_histograms(cells, 512), np.arange(len(rgb))[:, None]
    # Images with fewer occupied cells are padded with empty cells, which have zero weight.
    occupied_cells = np.argsort(counts == 0, axis=1, kind="stable")[:, : np.count_nonzero(counts, axis=1).max()]
    counts = counts[image_indices, occupied_cells]
    channel_sums = [compute_row_histograms(cells, 512, channel)[image_indices, occupied_cells] for channel in pixels]
    colours = np.array(channel_sums) / counts.clip(min=1)
    weights = counts / cells.shape[1]

    labels = _cluster_points(np.tensordot(_TO_OPPONENT, colours, 1), weights)
    cluster_weights, means = _compute_centroids(colours, weights, labels)
    cell_labels = np.zeros((len(rgb), 512), np.uint8)
    cell_labels[image_indices, occupied_cells] = labels
    clusters_by_image = np.rint(np.stack([31 * cluster_weights, *means], axis=2)).astype(np.int64).tolist()
    coherencies = _compute_spatial_coherencies(cell_labels[image_indices, cells].reshape(red.shape))
    return [
        DominantColor(coherency, tuple(sorted((tuple(colour) for colour in clusters if colour[0]), reverse=True)))
        for coherency, clusters in zip(coherencies, clusters_by_image, strict=True)
    ]


def _cluster_points(points: Array, weights: Array) -> Array:
    """Return a cluster label for each of `points`, shape (3, images, points).

    Each new seed is the point with the largest weighted squared distance from the earlier seeds.
    """
    image_indices, errors = np.arange(len(weights)), weights
    min_distances, labels = np.full(weights.shape, np.inf), np.zeros(weights.shape, np.intp)
    for label in range(_MAX_COLOURS):
        seed_indices = errors.argmax(axis=1)
        distances = _compute_squared_distances(points[:, image_indices, seed_indices, None], points)
        is_nearer = (distances < min_distances) & (errors[image_indices, seed_indices, None] > 0)
        labels[is_nearer], min_distances[is_nearer] = label, distances[is_nearer]
        errors = weights * min_distances * (min_distances > _MIN_SEED_DISTANCE**2)
    for _ in range(_KMEANS_ITERATIONS):
        cluster_weights, means = _compute_centroids(points, weights, labels)
        means[:, cluster_weights == 0] = np.inf
        labels = _compute_squared_distances(means[..., None], points[:, :, None]).argmin(axis=1)
    return labels


def _compute_squared_distances(first: Array, second: Array) -> Array:
    distances: Array = np.square(first - second).sum(axis=0)
    return distances


def _compute_centroids(points: Array, weights: Array, labels: Array) -> tuple[Array, Array]:
    """Return the cluster weights, shape (images, clusters), and the centroids, shape (3, images, clusters)."""
    cluster_weights, *sums = (
        compute_row_histograms(labels, _MAX_COLOURS, values) for values in (weights, *(weights * points))
    )
    return cluster_weights, np.array(sums) / np.where(cluster_weights > 0, cluster_weights, 1)


def _compute_spatial_coherencies(labels: Array) -> list[int]:
    """Return each image's fraction of adjacent pixels with equal `labels`, coded from 1 to 31.

    ISO reserves 0 for "not measured".
    """
    vertical_matches, horizontal_matches = labels[:, 1:] == labels[:, :-1], labels[:, :, 1:] == labels[:, :, :-1]
    pair_count = vertical_matches[0].size + horizontal_matches[0].size
    match_counts = vertical_matches.sum(axis=(1, 2)) + horizontal_matches.sum(axis=(1, 2))
    return [1 + round(30 * count / pair_count) if pair_count else 31 for count in match_counts.tolist()]
