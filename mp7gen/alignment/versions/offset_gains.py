"""Score samples of B at offsets in A. A positive gain supports the offset, and a negative one contradicts it."""

import numpy as np

from mp7gen.alignment.tracing.time_fitting import compute_density_weight
from mp7gen.alignment.versions.version_pair import VersionPair
from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.fingerprint.binary_format import iter_batches
from mp7gen.fingerprint.sketch import CELL_COUNT

# Tuned on benchmarks/compare_versions.py, seed 1. A well-matched sample gains about 1.5.
_NEUTRAL_SIMILARITY = 0.45  # a lower cosine similarity contradicts an offset
_SIMILARITY_NOISE = 0.06  # the similarity that even the best copy loses
_MISMATCH_SLOPE = 3.0  # gain lost per unit of similarity below _NEUTRAL_SIMILARITY
_BLANK_GAIN = 0.3  # for two blank sketches, so that a passage continues through black
MIN_FLATNESS = 0.8  # of black frames and titles
# Flat samples of five trailers and adverts had a density of at most 0.6. A denser one is a full-frame graphic.
_MAX_TITLE_DENSITY = 0.61


def compute_offset_gains(pair: VersionPair, b_samples: Integers, offsets: AnyFloats) -> AnyFloats:
    """Return the gain of each of `b_samples` at `offsets`, which broadcasts against them.

    The gain rises steeply as the similarity approaches 1, so that nearly static footage is also located.
    """
    b_samples, offsets = np.broadcast_arrays(b_samples, offsets)
    gains = np.empty(b_samples.shape, np.float32)
    for batch in iter_batches(len(gains)):
        samples = b_samples[batch]
        b_sketches, a_sketches = pair.b.sketches[samples], pair.interpolate_a_sketches(samples, offsets[batch])
        products = np.vecdot(b_sketches, a_sketches)
        energies = np.vecdot(a_sketches, a_sketches), np.vecdot(b_sketches, b_sketches)
        gains[batch] = _compute_gains(pair, samples, pair.speed * (samples + 0.5) + offsets[batch], products, *energies)
    return gains


def compute_block_gains(pair: VersionPair, b_samples: Integers, offsets: AnyFloats) -> AnyFloats:
    """Return the (samples, offsets) gains of a few consecutive `b_samples`, each at all of the ascending `offsets`.

    Their samples of A overlap, so this interpolates inner products instead of sketches.
    """
    a_positions = pair.speed * (b_samples[:, None] + 0.5) + offsets
    sample_positions = np.minimum(np.maximum(a_positions - 0.5, 0), len(pair.a.sketches) - 1)
    lower_samples = sample_positions.astype(int)
    fractions = (sample_positions - lower_samples).astype(np.float32)
    # Each offset reaches a range of A's samples, which includes the successor of its last one. The ranges overlap.
    range_starts = lower_samples[0]
    range_sizes = np.full(len(offsets), (lower_samples[-1] - range_starts).max() + 2)
    np.minimum(range_sizes[:-1], range_starts[1:] - range_starts[:-1], out=range_sizes[:-1])
    column_shifts = range_sizes.cumsum() - range_sizes - range_starts
    sample_shifts = column_shifts.repeat(range_sizes)
    b_sketches = pair.b.sketches[b_samples]
    all_products = pair.a.sketches.compute_products(np.arange(len(sample_shifts)) - sample_shifts, b_sketches)
    indices = (lower_samples + column_shifts) * len(b_samples) + (b_samples - b_samples[0])[:, None]
    products = all_products.take(indices)
    products += fractions * (all_products.take(indices + len(b_samples)) - products)
    constant, linear, quadratic = pair.a.sketches.energy_coefficients.take(lower_samples, axis=1)
    a_energy = np.maximum(constant + fractions * (linear + fractions * quadratic), 0)
    b_energy = np.vecdot(b_sketches, b_sketches)[:, None]
    return _compute_gains(pair, b_samples[:, None], a_positions, products, a_energy, b_energy)


def _compute_gains(
    pair: VersionPair,
    b_samples: Integers,
    a_positions: AnyFloats,
    products: AnyFloats,
    a_energy: AnyFloats,
    b_energy: AnyFloats,
) -> AnyFloats:
    """Return the gains of pairs of sketches, given their inner `products` and each one's squared norm."""
    a, b = pair.a, pair.b
    # Rounding can give a nearly blank interpolated sketch a similarity above 1.
    similarity = np.minimum(products / np.sqrt((a_energy + 1e-6) * (b_energy + 1e-6)), 1)
    log_gains = np.log((1 + _SIMILARITY_NOISE - _NEUTRAL_SIMILARITY) / (1 + _SIMILARITY_NOISE - similarity))
    b_density, a_density = b_energy / CELL_COUNT, a_energy / CELL_COUNT
    weight = compute_density_weight(np.maximum(b_density, a_density) / (pair.visible_fraction + 1e-6))
    gains: AnyFloats = (
        weight * np.where(log_gains > 0, log_gains, _MISMATCH_SLOPE * (similarity - _NEUTRAL_SIMILARITY))
        + (1 - weight) * _BLANK_GAIN
    )
    # In black and in titles, a sketch mostly shows the edges of bars and logos, so a mismatch is not penalized.
    if (is_b_flat := b.flatness[b_samples] >= MIN_FLATNESS).any():
        is_flat = is_b_flat & (a.flatness.take(a_positions.astype(int), mode="clip") >= MIN_FLATNESS)
        is_flat &= np.minimum(b_density, a_density) <= _MAX_TITLE_DENSITY
        np.maximum(gains, _BLANK_GAIN, out=gains, where=is_flat)
    is_impossible = (a_positions <= -0.5) | (a_positions >= len(a.sketches) + 0.5) | pair.other_take_mask[b_samples]
    gains[is_impossible] = -_MISMATCH_SLOPE * _NEUTRAL_SIMILARITY
    return gains
