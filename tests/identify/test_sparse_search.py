"""The batched audio search of `duplicates`, on fingerprints of random peaks."""

import numpy as np
import pytest
from pytest import approx

from mp7gen.alignment.audio import seed_voting, sparse_search
from mp7gen.alignment.audio.audio_search import AudioCorpus
from mp7gen.alignment.audio.peak_evidence import EvidenceMeter
from mp7gen.alignment.audio.run_tracing import trace_seed
from mp7gen.alignment.audio.seed_screening import screen_seeds
from mp7gen.alignment.audio.seed_voting import PLAYBACKS, Seed, iter_seed_batches
from mp7gen.alignment.audio.sparse_search import SparseQuery, search_recordings
from mp7gen.fingerprint.audio.key_table import KeyTable, build_key_table
from mp7gen.fingerprint.audio.peak_format import (
    BAND_COUNT,
    FRAME_SECONDS,
    TIER_COUNT,
    AudioFingerprint,
    Peaks,
    shift_bands,
)
from mp7gen.fingerprint.audio.triplet_keys import extract_stored_keys

TUNE_FRAMES = 320


def make_peaks(seed, frame_count):
    """Return the (3, n) frames, bands and tiers of random peaks."""
    peaks = np.random.default_rng(seed).integers([frame_count, BAND_COUNT, TIER_COUNT], size=(frame_count, 3)).T
    return peaks[:, peaks[0].argsort(kind="stable")]


def make_recording(seed, frame_count, tune_frame=None, playback=PLAYBACKS[0]):
    """Return a fingerprint of random peaks, with one common tune at `tune_frame`."""
    peaks = make_peaks(seed, frame_count)
    if tune_frame is not None:
        frames, bands, tiers = make_peaks(0, TUNE_FRAMES)
        bands = shift_bands(bands, playback.pitch).clip(0, BAND_COUNT - 1)
        tune = np.rint([tune_frame + frames / playback.speed, bands, tiers]).astype(int)
        peaks = np.hstack([peaks[:, peaks[0] < tune_frame], tune, peaks[:, peaks[0] > tune[0, -1]]])
    return AudioFingerprint.from_peaks(Peaks(*peaks), frame_count)


def make_corpus(*recordings_by_table):
    tables = [
        KeyTable(build_key_table({index: extract_stored_keys(recording) for index, recording in recordings.items()}))
        for recordings in recordings_by_table
    ]
    return AudioCorpus(tables, {key: value for table in recordings_by_table for key, value in table.items()}.get)


@pytest.mark.parametrize("playback_index", [0, 1, 6])
@pytest.mark.parametrize("tune_frame", [0, 3950])  # At the query's start, and across two sections of its map.
def test_screening_keeps_seeds_at_either_end_of_common_sound(playback_index, tune_frame):
    playback = PLAYBACKS[playback_index]
    query, source = make_recording(1, 4400, tune_frame, playback), make_recording(2, 900, 580)
    correct_rows = [
        [2, 0, playback_index, tune_frame + round(frame / playback.speed), 580 + frame] for frame in (0, 160, 319)
    ]
    chance_rows = np.random.default_rng(1).integers([3, 1, len(PLAYBACKS), 4400, 450], size=(200, 5))
    removed_source_rows = np.add(correct_rows, [0, 1, 0, 0, 0])
    seed_arrays = [chance_rows, np.array(correct_rows), chance_rows[:0], removed_source_rows]
    results = screen_seeds([query] * 4, seed_arrays, {0: source}.get)
    assert [np.count_nonzero(result) for result in results] == [0, 3, 0, 0]


def test_only_the_given_sources_and_time_ranges_are_searched(monkeypatch):
    monkeypatch.setattr(sparse_search, "_BATCH_WINDOWS", 2)
    empty_recording = make_recording(3, 0)
    corpus = make_corpus(
        {1: make_recording(1, 420, 100), 2: make_recording(2, 320, 0), 3: empty_recording},
        {},
        {4: make_recording(4, 5000, 4600)},
    )
    query = make_recording(5, 4000, 3600)
    queries = [SparseQuery(query, np.array(source_ids, int)) for source_ids in ([1, 3, 4], [2], [])]
    queries += [SparseQuery(query, np.array([1]), [time_range]) for time_range in ((0, 10), (58, 60))]
    queries.append(SparseQuery(empty_recording, np.array([1])))
    offsets = [
        {overlap.source_id: round((overlap.start - overlap.query_start) / FRAME_SECONDS) for overlap in overlaps}
        for overlaps in search_recordings(queries, corpus)
    ]
    assert offsets == [{1: -3500, 4: 1000}, {2: -3600}, {}, {}, {1: -3500}, {}]


def make_degraded_tune(seed, kept_fraction):
    """Return a fingerprint of the tune alone, with a random `kept_fraction` of its peaks."""
    peaks = make_recording(seed, TUNE_FRAMES + 32, 0).unpack_peaks()
    is_kept = np.random.default_rng(seed).random(len(peaks)) < kept_fraction
    return AudioFingerprint.from_peaks(peaks[is_kept], TUNE_FRAMES + 32)


@pytest.mark.parametrize("playback", PLAYBACKS[:2])
@pytest.mark.parametrize("min_strong_votes", [6, 1000])  # With 1000, every seed counts towards the window's limit.
def test_every_recording_of_a_frequent_tune_is_found(monkeypatch, playback, min_strong_votes):
    monkeypatch.setattr(sparse_search, "_MIN_STRONG_VOTES", min_strong_votes)
    monkeypatch.setattr(seed_voting, "_CHUNK_KEYS", 1000)
    corpus = make_corpus({seed: make_recording(seed, 500, 2 * seed) for seed in range(1, 51)})
    (overlaps,) = search_recordings([SparseQuery(make_recording(99, 700, 200, playback), np.arange(51))], corpus)
    assert sorted(overlap.source_id for overlap in overlaps) == list(range(1, 51))
    assert [overlap.end - overlap.start for overlap in overlaps] == approx([TUNE_FRAMES * FRAME_SECONDS] * 50, abs=0.6)


def test_screening_keeps_the_seeds_of_degraded_sound_that_tracing_accepts():
    source, seed_rows = make_recording(2, 900, 580), np.array([[2, 0, 0, 160, 740]])
    queries = [make_degraded_tune(seed, 0.35) for seed in range(1, 41)]
    queries = [query for query in queries if trace_seed(EvidenceMeter(query), source, Seed.from_row(seed_rows[0]))]
    assert len(queries) > 20
    assert np.concatenate(screen_seeds(queries, [seed_rows] * len(queries), {0: source}.get)).all()


def test_splitting_a_batch_with_many_postings_keeps_its_seeds(monkeypatch):
    query = make_recording(1, 3000, 600)
    (table,) = make_corpus({1: query, 2: make_recording(2, 500, 100)}).tables
    masked_tables = [(table, table.build_recording_mask(np.array([1, 2])))]
    (expected,) = iter_seed_batches(query, range(5), masked_tables)
    monkeypatch.setattr(seed_voting, "_MAX_POSTINGS_PER_BATCH", 0)
    batches = list(iter_seed_batches(query, range(5), masked_tables))
    assert len(batches) == 5
    assert sorted(np.concatenate(batches).tolist()) == sorted(expected.tolist())
    assert set(expected[:, 1]) == {1, 2}
