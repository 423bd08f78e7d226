"""Generate synthetic fingerprints that are distributed like real ones, to fill a large store.

A set-up mixes the coarse layout of a real sketch with noise that has the real sketches' covariance, so generated frames
cluster where real ones do. Each shot's drift rate and fraction of marked cells are sampled from real ones.

    python benchmarks/generated_fingerprints.py STORE    # compares the two, given a store of unrelated real videos
"""

import argparse
from functools import cache
from statistics import NormalDist

import numpy as np

from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import (
    compute_density,
    compute_informative_mask,
    mirror_sketches,
    normalize_vectors,
    select_index_keys,
)
from mp7gen.fingerprint.sketch import CELL_COUNT, build_blur_matrix
from mp7gen.store.catalog import Catalog

MEAN_SHOT_SECONDS = 4
NEW_SET_UP_PROBABILITY = 0.6  # per shot; the others return to a recent set-up, as in a dialogue
MAX_LAYOUT_WEIGHT = 0.75  # the real layout's maximum weight in a set-up


@cache
def _estimate_distribution(real_fingerprints):
    """Return each informative real sample's coarse layout, marking threshold and drift angle, and a noise transform.

    The threshold marks as many cells as the sample has. The transform gives white noise the samples' covariance.
    """
    sketches = np.concatenate([Fingerprint.from_bytes(data).unpack_sketches() for data in real_fingerprints])
    sketches = sketches[compute_informative_mask(sketches)]
    directions = normalize_vectors(sketches)
    layouts = normalize_vectors(sketches @ build_blur_matrix(1.0, sketches.dtype)) * CELL_COUNT**0.5
    thresholds = np.array(
        [
            NormalDist().inv_cdf(1 - marked_fraction / 2)
            for marked_fraction in compute_density(sketches).clip(0.01, 0.99)
        ],
        np.float32,
    )
    # Compensate for the similarity lost by quantizing to three levels, as the generated sketches are quantized too.
    drifts = np.arccos(np.sin(np.pi / 2 * (directions[1:] * directions[:-1]).sum(axis=1).clip(0, 1)) ** 0.7)
    eigenvalues, eigenvectors = np.linalg.eigh(directions.T @ directions * CELL_COUNT / len(directions))
    noise_transform = (eigenvectors * eigenvalues.clip(0) ** 0.6).T
    return (
        layouts,
        thresholds,
        drifts,
        (noise_transform / np.sqrt((noise_transform**2).sum() / CELL_COUNT)).astype(np.float32),
    )


def generate_fingerprint(real_fingerprints: list[bytes], seconds: float, seed: int) -> bytes:
    layouts, thresholds, drifts, noise_transform = _estimate_distribution(tuple(real_fingerprints))
    rng, sample_count = np.random.default_rng(seed), max(1, round(seconds * SAMPLE_RATE))
    shot_by_sample = np.cumsum(rng.random(sample_count) < 1 / (MEAN_SHOT_SECONDS * SAMPLE_RATE))
    shot_count = shot_by_sample[-1] + 1
    set_up = np.arange(shot_count)
    for shot_index in np.flatnonzero(rng.random(shot_count) > NEW_SET_UP_PROBABILITY):
        set_up[shot_index] = set_up[max(0, shot_index - rng.integers(2, 5))]
    real_sample_by_shot = rng.integers(len(drifts), size=shot_count)[set_up]

    def generate_noise(row_count):
        return rng.standard_normal((row_count, CELL_COUNT), np.float32) @ noise_transform

    def mix_by_angle(first, second, angle):
        angle = angle.astype(np.float32)[:, None]
        return first * np.cos(angle) + second * np.sin(angle)

    layout = np.where(
        rng.random((shot_count, 1)) < 0.5, layouts[real_sample_by_shot], mirror_sketches(layouts[real_sample_by_shot])
    )
    backgrounds = mix_by_angle(
        generate_noise(shot_count), layout, np.arcsin(rng.uniform(0, MAX_LAYOUT_WEIGHT, shot_count))
    )[set_up]
    motion_angles = np.clip(2 * drifts[real_sample_by_shot], 0.4, 1.35)  # between a shot's frames and its background
    phase = (
        np.cumsum((drifts[real_sample_by_shot] / np.sin(motion_angles))[shot_by_sample] / (np.pi / 2))
        + 2 * shot_by_sample
    )
    noise_step = phase.astype(int)
    step_noise = generate_noise(noise_step[-1] + 2)
    cell_values = mix_by_angle(
        backgrounds[shot_by_sample],
        mix_by_angle(step_noise[noise_step], step_noise[noise_step + 1], (phase - noise_step) * np.pi / 2),
        motion_angles[shot_by_sample],
    )
    threshold = thresholds[real_sample_by_shot][shot_by_sample, None]
    sketches = (cell_values > threshold).view(np.int8) - (cell_values < -threshold).view(np.int8)
    return Fingerprint.from_sketches(
        0.0, sketches, np.zeros((sample_count, 2), int), np.full(sample_count, 0.3)
    ).to_bytes()


def compute_statistics(fingerprints, query_fingerprints):
    """Return the statistics that determine an index's size and its rate of false candidates."""
    videos = [Fingerprint.from_bytes(data) for data in fingerprints]
    sketches = np.concatenate([video.unpack_sketches() for video in videos])
    directions = normalize_vectors(sketches[compute_informative_mask(sketches)])
    keys = np.concatenate([select_index_keys(video)[0][1] for video in videos])
    query_keys = np.concatenate([select_index_keys(Fingerprint.from_bytes(data))[0][1] for data in query_fingerprints])
    variances = np.linalg.eigvalsh(keys.T @ keys)
    return {
        "marked cells": compute_density(sketches[compute_informative_mask(sketches)]).mean(),
        "similarity of neighbouring samples": np.median((directions[1:] * directions[:-1]).sum(axis=1)),
        "keys per second": len(keys) * SAMPLE_RATE / len(sketches),
        "effective dimensions of keys": variances.sum() ** 2 / (variances**2).sum(),
        "nearest key to other real footage, median": np.median((query_keys @ keys.T).max(axis=1)),
        "nearest key to other real footage, top 1%": np.percentile((query_keys @ keys.T).max(axis=1), 99),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store")
    with Catalog(parser.parse_args().store) as catalog:
        real_fingerprints = list(filter(None, map(catalog.get_fingerprint_blob, catalog.get_description_ids())))
    stored_fingerprints, query_fingerprints = real_fingerprints[::2], real_fingerprints[1::2]
    total_seconds = sum(len(Fingerprint.from_bytes(data)) for data in stored_fingerprints) / SAMPLE_RATE
    real_statistics = compute_statistics(stored_fingerprints, query_fingerprints)
    generated_statistics = compute_statistics(
        [generate_fingerprint(stored_fingerprints, total_seconds, 0)], query_fingerprints
    )
    print(f"{'':44}{'real':>6}{'generated':>11}")
    for name in real_statistics:
        print(f"{name:44}{real_statistics[name]:6.2f}{generated_statistics[name]:11.2f}")


if __name__ == "__main__":
    main()
