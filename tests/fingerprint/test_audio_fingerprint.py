"""Test the audio fingerprint's computation, binary format and key table."""

import base64
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from mp7gen.errors import DescriptionError
from mp7gen.fingerprint.audio.key_table import KeyTable, build_key_table
from mp7gen.fingerprint.audio.peak_format import (
    FRAME_SECONDS,
    AudioFingerprint,
    Peaks,
    convert_hertz_to_bands,
)
from mp7gen.fingerprint.audio.peak_picking import SAMPLE_RATE, AudioFingerprinter, compute_audio_fingerprint
from tests.identify.synthetic_sound import make_noise, make_programme, make_tone


def test_peaks_have_the_times_and_frequencies_of_the_notes():
    notes = [(0.8, 440.0), (0.8, 3000.0), (1.04, 2000.0), (1.28, 600.0), (1.28, 1234.0)]
    times = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    samples = sum(
        np.exp(-(((times - start) / 0.03) ** 2)) * np.sin(2 * np.pi * hertz * times) for start, hertz in notes
    )
    peaks = compute_audio_fingerprint(samples.astype(np.float32) / 20).unpack_peaks()
    assert peaks.frames * FRAME_SECONDS == approx([start for start, _ in notes])
    assert peaks.bands == approx(convert_hertz_to_bands(np.array([hertz for _, hertz in notes])), abs=0.6)


def test_fingerprint_is_independent_of_block_sizes_and_of_how_silence_arrives():
    samples = make_programme(0, 60)
    samples[100_000:350_000] = 0
    fingerprinter = AudioFingerprinter()
    boundaries = sorted(
        {0, 1, 100_000, 350_000, len(samples), *np.random.default_rng(0).integers(len(samples), size=40)}
    )
    for start, end in pairwise(boundaries):
        if not 100_000 <= start < 350_000:
            fingerprinter.add_block(start, samples[start:end])
    assert fingerprinter.build_fingerprint().to_bytes() == compute_audio_fingerprint(samples).to_bytes()


def test_peaks_are_independent_of_chunk_boundaries():
    samples = make_programme(0, 30)
    whole = compute_audio_fingerprint(samples).unpack_peaks(1200, 1800)
    excerpt = compute_audio_fingerprint(samples[1024 * 128 :]).unpack_peaks(1200 - 1024, 1800 - 1024)
    assert len(whole) > 300
    assert (whole.frames - 1024).tolist() == excerpt.frames.tolist()
    assert whole.bands.tolist() == excerpt.bands.tolist()


@pytest.mark.parametrize(
    "samples",
    [make_noise(30, -15), (np.arange(30 * SAMPLE_RATE) % 1024 < 1).astype(np.float32)],
    ids=["noise", "clicks"],
)
def test_densest_sound_takes_under_one_and_a_half_megabytes_an_hour(samples):
    assert 0 < len(base64.b64encode(compute_audio_fingerprint(samples).to_bytes())) * 120 < 1_500_000


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0, np.float32),
        np.zeros(40_000, np.float32),
        make_noise(5, -62),
        make_tone(5, 1000) + make_noise(5, -45),
        make_tone(5, 400, 1000) + make_noise(5, -45),
        make_tone(5, 1000) * (np.arange(5 * SAMPLE_RATE) % SAMPLE_RATE < 1000),
        np.sin(np.linspace(30, 130, 5 * SAMPLE_RATE) ** 2 * 3).astype(np.float32) / 5,
    ],
    ids=["empty", "silence", "hiss", "tone", "two tones", "pips", "sweep"],
)
def test_silence_and_tone_have_no_peaks(samples):
    assert compute_audio_fingerprint(samples).measure_audible_seconds() == 0


def test_any_range_of_peaks_survives_serialization():
    rng = np.random.default_rng(0)
    peaks = Peaks(np.sort(rng.integers(1000, size=500)), rng.integers(256, size=500), rng.integers(8, size=500))
    fingerprint = AudioFingerprint.from_bytes(AudioFingerprint.from_peaks(peaks, 1000).to_bytes())
    for first_frame, end_frame in rng.integers(-200, 1200, (200, 2)):
        expected = peaks[(peaks.frames >= first_frame) & (peaks.frames < end_frame)]
        actual = fingerprint.unpack_peaks(first_frame, end_frame)
        for name in ("frames", "bands", "tiers"):
            assert getattr(actual, name).tolist() == getattr(expected, name).tolist()


def test_block_levels_follow_the_gain():
    loud, quiet = (compute_audio_fingerprint(make_programme(0, 5) * gain) for gain in (1, 0.25))
    assert np.median(loud.block_levels - quiet.block_levels) == 12


def test_stored_bytes_follow_the_documented_layout():
    levels = [0, 40]
    peak = (3 << 11 | 200 << 3 | 5).to_bytes(2, "little")
    data = b"M7AF" + bytes([1, 2, 0, 0, 0]) + bytes([0, 1]) + peak + bytes(levels)
    fingerprint = AudioFingerprint.from_bytes(data)
    assert (fingerprint.block_levels.tolist(), fingerprint.to_bytes()) == (levels, data)
    peaks = fingerprint.unpack_peaks()
    assert (peaks.frames.tolist(), peaks.bands.tolist(), peaks.tiers.tolist()) == ([35], [200], [5])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"M7FP\x01\x00\x00\x00\x00", "not one of mp7gen's"),
        (b"M7AF\x03\x00\x00\x00\x00", "has version 3"),
        (b"M7AF\x01\x01\x00\x00\x00\x00", "damaged"),  # no level
        (b"M7AF\x01\x01\x00\x00\x00\x02\x00\x80\x00\x00\x00", "damaged"),  # frame 16 before frame 0
        (b"M7AF\x01\x01\x00\x00\x00\x41" + bytes(131), "damaged"),  # 65 peaks in a block
        (b"M7AF\x01\xff\xff\xff\xff", "damaged"),
        (b"M7AF\x01\x01\x00\x00\x00\x02\x00\x00", "damaged"),
    ],
)
def test_unreadable_fingerprint_is_refused(data, message):
    with pytest.raises(DescriptionError, match=message):
        AudioFingerprint.from_bytes(data)


def test_key_table_returns_every_posting_and_omits_the_commonest_key_at_the_limit():
    rng = np.random.default_rng(0)
    keys_by_recording = {
        recording_id: (rng.integers(1 << 29, size=count, dtype=np.uint32), rng.integers(9000, size=count))
        for recording_id, count in ((7, 3000), (8, 0), (20, 500))
    }
    keys_by_recording[7][0][:1000] = 5
    table = KeyTable(build_key_table(dict(keys_by_recording)))
    keys, frames = keys_by_recording[20]
    key_indices, positions = table.find_postings(keys, 10**6)
    postings = set(zip(key_indices, *table.locate_positions(positions), strict=True))
    assert postings >= {(index, 20, frame) for index, frame in enumerate(frames)}
    query_keys = np.array([5, keys[0]], np.uint32)
    assert np.bincount(table.find_postings(query_keys, 10**6)[0]).tolist() == [1000, 1]
    assert table.find_postings(query_keys, 100)[0].tolist() == [1]
