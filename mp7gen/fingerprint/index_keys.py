"""Compute index keys from sketches, choose the samples to index, and compare sketches.

A key is a short unit vector that the nearest-neighbour index stores instead of a sketch. It holds the lowest spatial
frequencies of a patch of the sketch, weighted towards the patch's centre, so that a small shift or crop barely changes
it. A cropped copy is looked up by the keys of the patch that it retains.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.binary_format import Fingerprint, iter_batches
from mp7gen.fingerprint.sketch import CELL_COUNT, GRID_COLUMNS, GRID_ROWS

# Tuned on the queries of benchmarks/yardstick, seed 1.
BLANK_DENSITY = 0.06  # a sketch with a smaller fraction of non-zero cells is blank
_KEY_DISTANCE_STEP = 0.1  # accumulated cosine distance after which another key is indexed
_MAX_KEY_INTERVAL = 6  # in half seconds
# Colour bars have this fraction of their upper half's energy in vertically constant columns.
_STRIPE_ENERGY_FRACTION = 0.9
_STRIPE_ENERGY_FLOOR = 20  # in non-zero cells; keeps sparse sketches from being classified as colour bars
# The top left cell of each block of two by two cells.
_CORNER_CELLS = np.arange(CELL_COUNT).reshape(GRID_ROWS, GRID_COLUMNS)[:-1, :-1].ravel()


@dataclass(frozen=True, slots=True)
class Patch:
    """The rectangle of cells from which one kind of key is computed.

    The patch is indexed once for each entry of `shifts`, moved that many columns to the right.
    """

    name: str
    rows: range
    columns: range
    key_length: int
    shifts: tuple[int, ...] = (0,)


FULL_PATCH = Patch("whole", range(GRID_ROWS), range(GRID_COLUMNS), 48)
CENTRE_PATCH = Patch("middle", range(2, 9), range(4, 16), 32)  # the area that a deep crop leaves above a caption
STRIP_PATCH = Patch("strips", range(GRID_ROWS), range(7, 13), 32, (0, -3, 3, -6, 6))  # a 9:16 crop of a 16:9 frame
PATCHES = FULL_PATCH, CENTRE_PATCH, STRIP_PATCH


@cache
def _build_key_basis(patch: Patch, shift: int) -> AnyFloats:
    """Return the (CELL_COUNT, key_length) lowest 2-D cosine basis functions of `patch`, tapered at its edges."""

    def build_cosine_basis(cell_range: range, axis_length: int) -> AnyFloats:
        positions = (np.arange(len(cell_range)) + 0.5) / len(cell_range)
        tapered_cosines = (
            np.cos(np.pi * np.outer(np.arange(len(cell_range)), positions)) * np.sin(np.pi * positions) ** 0.6
        )
        return np.pad(tapered_cosines, ((0, 0), (cell_range.start, axis_length - cell_range.stop)))

    row_count, column_count = len(patch.rows), len(patch.columns)
    vertical_frequencies, horizontal_frequencies = np.divmod(np.arange(row_count * column_count), column_count)
    # Vertical frequencies are weighted by 0.69 relative to horizontal ones, because wide images vary most from top to
    # bottom.
    lowest_frequency_indices = np.argsort(
        np.hypot(0.69 * column_count / row_count * vertical_frequencies, horizontal_frequencies), kind="stable"
    )[1 : patch.key_length + 1]
    basis = np.kron(
        build_cosine_basis(patch.rows, GRID_ROWS),
        np.roll(build_cosine_basis(patch.columns, GRID_COLUMNS), shift, axis=1),
    )[lowest_frequency_indices]
    return np.ascontiguousarray((basis / np.linalg.norm(basis, axis=1, keepdims=True)).T, np.float32)


def normalize_vectors(vectors: AnyFloats) -> AnyFloats:
    """Scale `vectors` to unit length along the last axis. A zero vector stays zero."""
    return np.asarray(vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-6)[..., None])


def compute_cosine_similarity(first: AnyFloats, second: AnyFloats) -> AnyFloats:
    """Return the cosine similarity of `first` and `second` along the last axis, or 0 where either is all zero."""
    squared_norm_product = (np.vecdot(first, first) + 1e-6) * (np.vecdot(second, second) + 1e-6)
    return np.asarray(np.vecdot(first, second) / np.sqrt(squared_norm_product))


def compute_keys(sketches: AnyFloats, patch: Patch = FULL_PATCH) -> AnyFloats:
    """Return the (n, patch.key_length) unit-length keys of (n, CELL_COUNT) `sketches`."""
    return normalize_vectors(sketches @ _build_key_basis(patch, 0))


def mirror_sketches(sketches: AnyFloats) -> AnyFloats:
    """Flip `sketches` left to right."""
    return sketches.reshape(-1, GRID_ROWS, GRID_COLUMNS)[..., ::-1].reshape(sketches.shape)


def compute_density(sketches: AnyFloats) -> AnyFloats:
    """Return the fraction of non-zero cells in each sketch.

    It is the sum of squares along the last axis divided by `CELL_COUNT`, so it also applies to soft sketches.
    """
    return np.asarray(np.einsum("...i,...i", sketches, sketches) / CELL_COUNT)


def compute_corner_response(sketches: AnyFloats, visible_mask: Booleans | None = None) -> AnyFloats:
    """Return the mixed second differences of (n, CELL_COUNT) `sketches`, one row per sketch.

    The response is non-zero at corners, and zero along horizontal and vertical edges and next to cells outside
    `visible_mask`.
    """
    # Differences of whole rows of the array are much faster than those of each short row of the grid.
    vertical_differences = sketches[:, GRID_COLUMNS:] - sketches[:, :-GRID_COLUMNS]
    response = (vertical_differences[:, 1:] - vertical_differences[:, :-1]).take(_CORNER_CELLS, axis=1)
    if visible_mask is not None:
        is_pair_visible = visible_mask[..., GRID_COLUMNS:] & visible_mask[..., :-GRID_COLUMNS]
        response *= (is_pair_visible[..., 1:] & is_pair_visible[..., :-1]).take(_CORNER_CELLS, axis=-1)
    return np.asarray(response)


def compute_informative_mask(sketches: AnyFloats, visible_fraction: AnyFloats | float = 1) -> Booleans:
    """Return which of (n, CELL_COUNT) `sketches` can identify footage: those that are not blank or colour bars.

    `visible_fraction` is the fraction of each sketch's cells that the query shows.
    """
    upper_half = sketches[:, : GRID_ROWS // 2 * GRID_COLUMNS].reshape(-1, GRID_ROWS // 2, GRID_COLUMNS)
    energy = np.einsum("nrc,nrc->n", upper_half, upper_half)
    column_sums = np.einsum("nrc->nc", upper_half)
    max_column_energy = _STRIPE_ENERGY_FRACTION * (GRID_ROWS // 2) * np.maximum(energy, _STRIPE_ENERGY_FLOOR)
    is_striped = np.einsum("nc,nc->n", column_sums, column_sums) > max_column_energy
    return np.asarray((compute_density(sketches) > BLANK_DENSITY * visible_fraction) & ~is_striped)


def select_index_keys(fingerprint: Fingerprint, patch: Patch = FULL_PATCH) -> list[tuple[Integers, AnyFloats]]:
    """Return (sample indices, keys) of the samples to index, for each of `patch.shifts`.

    The rate varies from two keys per second in fast action to one in three seconds in a static shot.
    """
    even_samples = fingerprint[::2]
    batches = [_compute_candidate_keys(even_samples[batch], patch) for batch in iter_batches(len(even_samples))]
    keys_by_shift: list[tuple[Integers, AnyFloats]] = []
    for shift_batches in zip(*batches, strict=True):
        candidate_indices = np.flatnonzero(np.concatenate([is_candidate for is_candidate, _ in shift_batches]))
        keys = np.concatenate([batch_keys for _, batch_keys in shift_batches])
        normalized_distances = np.ones(len(candidate_indices))
        normalized_distances[1:] = (1 - np.einsum("ni,ni->n", keys[1:], keys[:-1])) / _KEY_DISTANCE_STEP
        is_selected = (
            np.diff(np.cumsum(np.clip(normalized_distances, 1 / _MAX_KEY_INTERVAL, 1)).astype(int), prepend=0) > 0
        )
        keys_by_shift.append((2 * candidate_indices[is_selected], keys[is_selected]))
    return keys_by_shift


def _compute_candidate_keys(fingerprint: Fingerprint, patch: Patch) -> list[tuple[Booleans, AnyFloats]]:
    """Return which samples are informative within the patch, and their keys, for each of `patch.shifts`."""
    sketches = fingerprint.unpack_sketches()
    is_informative, magnitudes = compute_informative_mask(sketches), np.abs(sketches)
    candidates: list[tuple[Booleans, AnyFloats]] = []
    for shift in patch.shifts:
        basis = _build_key_basis(patch, shift)
        patch_mask = basis.any(axis=1).astype(np.float32)
        is_candidate = is_informative & (magnitudes @ patch_mask > BLANK_DENSITY * patch_mask.sum())
        candidates.append((is_candidate, normalize_vectors((sketches @ basis)[is_candidate])))
    return candidates
