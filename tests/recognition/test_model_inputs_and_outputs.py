"""Tests of the code around the models: frame selection and embedding storage."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.errors import DescriptionError
from mp7gen.recognition.embeddings import keywords, query_correction
from mp7gen.recognition.embeddings.embedding_pass import pack_embeddings
from mp7gen.recognition.embeddings.frame_selection import EMBEDDING_INTERVAL_SECONDS, FrameSelector
from mp7gen.recognition.embeddings.siglip import crop_black_bars, load_siglip_model
from mp7gen.recognition.registry import DEFAULT_IMAGE_MODEL


def select_frame_times(cut_seconds, end_seconds, lag_seconds, is_static=False):
    """Return (start, frame time) for each selected frame, with each cut reported `lag_seconds` late."""
    selector = FrameSelector()
    frames = []
    reported_count = 0
    for frame_index, seconds in enumerate(np.arange(0, end_seconds, 0.25).tolist()):
        selector.add_frame(seconds, np.full((16, 16, 3), 0 if is_static else frame_index * 7 % 256, np.uint8))
        detected_cuts = [cut for cut in cut_seconds if cut < seconds - lag_seconds]
        selector.add_shot_starts(detected_cuts[reported_count:], seconds - lag_seconds)
        reported_count = len(detected_cuts)
        frames += selector.select_frames()
    selector.add_shot_starts(cut_seconds[reported_count:], end_seconds)
    frames += selector.select_frames(end_seconds)
    return [(frame.start_seconds, frame.frame_seconds) for frame in frames]


@given(st.lists(st.integers(7, 400), min_size=1, max_size=6), st.integers(0, 30))
def test_every_shot_gets_frames_however_late_its_start_is_reported(shot_frame_counts, lag_seconds):
    *cuts, end = (np.cumsum(shot_frame_counts) / 25).tolist()
    frame_times = select_frame_times(cuts, end, lag_seconds)
    assert frame_times == select_frame_times(cuts, end, lag_seconds=-1000)  # all cuts known in advance
    for start, stop in pairwise([0, *cuts, end]):
        count = sum(start - 1e-6 <= frame_seconds < stop - 1e-6 for _, frame_seconds in frame_times)
        assert count >= 1
        assert abs(count - (stop - start) / EMBEDDING_INTERVAL_SECONDS) <= 1.01


def test_static_shot_is_embedded_twice_a_minute():
    assert len(select_frame_times([], 120, 5, is_static=True)) == 4


def test_crop_removes_black_bars_but_not_a_dark_sky():
    image = np.zeros((90, 160, 3), np.uint8)
    image[40:, 20:140] = 200
    assert crop_black_bars(image).shape == (90, 120, 3)


@pytest.mark.parametrize(("count", "min_cosine"), [(40, 0.998), (60, 0.98), (400, 0.95)])
def test_packed_embeddings_fit_the_byte_limit_and_cover_the_duration(count, min_cosine):
    embeddings = normalise_rows(np.random.default_rng(0).normal(size=(count, 768)))
    times = np.arange(count, dtype=np.int32)[:, None] * 100 + np.array([0, 50, 100], np.int32)
    data = pack_embeddings(times, embeddings, 20_000)
    restored = FrameEmbeddings.from_bytes(data)
    assert len(data) <= 20_000
    original_embeddings = embeddings[restored.times[:, 0] // 100]
    assert np.vecdot(normalise_rows(restored.codes), original_embeddings).min() > min_cosine
    # Each embedding starts where the previous one ends.
    assert [0, *restored.times[:, 2]] == [*restored.times[:, 0], count * 100]


@given(st.integers(0, 150), st.integers(1, 255), st.booleans())
def test_corrupt_embeddings_are_rejected_or_decode_unchanged(offset, xor_mask, is_truncated):
    original = FrameEmbeddings(
        np.arange(12, dtype=np.int32).reshape(4, 3), np.arange(128, dtype=np.int8).reshape(4, 32)
    )
    data = bytearray(original.to_bytes())
    data[offset] ^= xor_mask
    try:
        restored = FrameEmbeddings.from_bytes(bytes(data[:offset] if is_truncated else data))
    except DescriptionError:
        return
    assert np.array_equal(restored.codes, original.codes)
    assert np.array_equal(restored.times, original.times)


@pytest.mark.models
def test_precomputed_text_embeddings_match_the_default_model():
    model = load_siglip_model(DEFAULT_IMAGE_MODEL)
    with np.load(query_correction.PRECOMPUTED_EMBEDDINGS_PATH) as file:
        for prompts in (query_correction.SENTENCE_BANK, keywords.KEYWORD_PROMPTS):
            assert normalise_rows(file[model.compute_cache_key(prompts)][-1]) @ model.embed_text(prompts[-1]) > 0.99
