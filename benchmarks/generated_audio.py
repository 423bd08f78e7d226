"""Generate audio fingerprints that are distributed like real ones, to fill a large store.

A generated fingerprint is a sequence of one-second excerpts of real fingerprints. Each excerpt gets its own tempo and
its own transposition, which is larger than any that `match` searches. Two excerpts of one passage would still share
index keys, so the time and band axes are then warped at random. The result keeps the density, onsets and pauses of real
speech and music, but is a copy of no real or generated recording.
"""

import numpy as np

from mp7gen.fingerprint.audio.peak_format import (
    BAND_COUNT,
    BLOCK_FRAMES,
    FRAME_SECONDS,
    MAX_BLOCK_PEAKS,
    AudioFingerprint,
    Peaks,
    shift_bands,
)

# With excerpts of 2 to 20 seconds, `duplicates` found minutes of shared sound in every pair of generated videos.
EXCERPT_FRAMES = 64
MAX_TEMPO_RATIO = 1.2
PITCH_RATIOS = (1.13, 1.35)  # Up or down. A query changed by 4%, and searched 5% further, must not become a true copy.
WARP_FRAMES, MAX_FRAME_SHIFT = 32, 8  # The spacing of the time warp's knots, and their greatest displacement.
WARP_BANDS, MAX_BAND_SHIFT = 32, 14  # The same for the band warp, which is drawn again every `BAND_WARP_FRAMES`.
BAND_WARP_FRAMES = 64


def warp_peaks(peaks: Peaks, frame_count: int, rng: np.random.Generator) -> Peaks:
    """Displace `peaks` by random, monotonic, piecewise-linear maps of both axes."""
    knot_frames = np.arange(0, frame_count + 2 * WARP_FRAMES, WARP_FRAMES)
    warped_knots = knot_frames + rng.uniform(-MAX_FRAME_SHIFT, MAX_FRAME_SHIFT, len(knot_frames))
    frames = np.interp(peaks.frames, knot_frames, warped_knots).astype(int)
    knots_per_warp = BAND_COUNT // WARP_BANDS + 1
    band_shifts = rng.uniform(-MAX_BAND_SHIFT, MAX_BAND_SHIFT, (frame_count // BAND_WARP_FRAMES + 1) * knots_per_warp)
    knot_positions = peaks.frames // BAND_WARP_FRAMES * knots_per_warp + peaks.bands / WARP_BANDS
    bands = np.rint(peaks.bands + np.interp(knot_positions, np.arange(len(band_shifts)), band_shifts)).astype(int)
    return Peaks(frames, bands, peaks.tiers)[
        (bands >= 0) & (bands < BAND_COUNT) & (frames >= 0) & (frames < frame_count)
    ]


def concatenate_peaks(fingerprints: list[AudioFingerprint]) -> Peaks:
    """Return the peaks of `fingerprints`, laid end to end on one axis of frames."""
    columns, first_frame = [], 0
    for fingerprint in fingerprints:
        peaks = fingerprint.unpack_peaks(0, fingerprint.frame_count)
        columns.append(np.stack([peaks.frames + first_frame, peaks.bands, peaks.tiers]))
        first_frame += fingerprint.frame_count
    return Peaks(*np.concatenate(columns, axis=1))


def generate_audio_fingerprint(real_peaks: Peaks, seconds: float, seed: int) -> bytes:
    rng, frame_count = np.random.default_rng(seed), round(seconds / FRAME_SECONDS)
    excerpt_count = int(frame_count * MAX_TEMPO_RATIO / EXCERPT_FRAMES) + 1
    source_starts = rng.integers(real_peaks.frames[-1] + 1, size=excerpt_count)
    first_rows, end_rows = real_peaks.frames.searchsorted([source_starts, source_starts + EXCERPT_FRAMES])
    peaks = real_peaks[np.concatenate(list(map(np.arange, first_rows, end_rows, strict=True)))]
    excerpt_indices = np.arange(excerpt_count).repeat(end_rows - first_rows)
    stretches = MAX_TEMPO_RATIO ** rng.uniform(-1, 1, excerpt_count)
    pitches = rng.uniform(*PITCH_RATIOS, excerpt_count) ** rng.choice([-1, 1], excerpt_count)
    starts = np.cumulative_sum(stretches * EXCERPT_FRAMES, include_initial=True)
    offsets = peaks.frames - source_starts[excerpt_indices]
    frames = (starts[excerpt_indices] + offsets * stretches[excerpt_indices]).astype(int)
    bands = np.rint(shift_bands(peaks.bands + rng.uniform(-0.5, 0.5, len(peaks)), pitches[excerpt_indices])).astype(int)
    peaks = Peaks(frames, bands, peaks.tiers)[(bands >= 0) & (bands < BAND_COUNT) & (frames < frame_count)]
    return pack_peaks(warp_peaks(peaks, frame_count, rng), frame_count)


def pack_peaks(peaks: Peaks, frame_count: int) -> bytes:
    """Return a fingerprint of retimed `peaks`, without those that exceed the format's limit for a block."""
    blocks = peaks.frames // BLOCK_FRAMES
    index_in_block = np.arange(len(blocks)) - blocks.searchsorted(blocks)
    return AudioFingerprint.from_peaks(peaks[index_in_block < MAX_BLOCK_PEAKS], frame_count).to_bytes()
