"""Test the fingerprint's binary format, its computation from frames, and the selection of index keys."""

import base64
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.alignment.tracing.fingerprint_windows import get_window_starts, reconstruct_window
from mp7gen.errors import DescriptionError
from mp7gen.fingerprint.binary_format import Fingerprint
from mp7gen.fingerprint.fingerprinter import Fingerprinter
from mp7gen.fingerprint.index_keys import compute_cosine_similarity, select_index_keys
from tests.identify.synthetic_footage import (
    compute_fingerprint,
    make_black_frames,
    make_colour_bars,
    make_corners,
    make_footage,
    make_title_card,
    warp_frames,
)

VALID_FINGERPRINT = compute_fingerprint(make_footage(1)[:25])


def compute_sketches(frames, **options):
    return Fingerprint.from_bytes(compute_fingerprint(frames, **options)).unpack_sketches()


def test_binary_layout_is_as_documented():
    # A byte packs five ternary digits, each a sketch value plus 1, so 121 is five zeros.
    packed_sketch = bytes([2 + 0 * 3 + 1 * 9 + 1 * 27 + 2 * 81]) + bytes([121]) * 47
    packed_bars_and_flatness = struct.pack("<H", 5 | 9 << 6 | 31 << 11)
    header = b"M7FP\x01" + struct.pack("<dI", 1.5, 1)  # magic, version, start seconds and sample count
    fingerprint = Fingerprint.from_bytes(header + packed_sketch + packed_bars_and_flatness)
    assert fingerprint.start == 1.5
    assert fingerprint.unpack_sketches().tolist() == [[1, -1, 0, 0, 1] + [0] * 235]
    assert fingerprint.unpack_bars().tolist() == [[5, 9]]
    assert fingerprint.unpack_flatness().tolist() == [1]


def test_reference_frame_keeps_its_version_1_bytes():
    y, x = np.mgrid[:80, :128]
    frame = (40 + (x * x // 37 + 3 * y * y // 29 + x * y // 41) % 170).astype(np.uint8)
    assert base64.b64encode(compute_fingerprint(frame[None])).decode() == (
        "TTdGUAEAAAAAAAAAAAEAAAAAbAhqAORTqmzxvdrKNe1I8gIZGRrYp8JRT+pI8VYRqg7t4UjhBRGqEe2QMORVVokACA=="
    )


def test_an_hour_takes_under_a_megabyte_of_base_64():
    assert len(base64.b64encode(compute_fingerprint(make_footage(1)))) * 3600 / 12 < 1_000_000


def test_fingerprint_is_independent_of_batch_size():
    assert len({compute_fingerprint(make_footage(1), batch_size=batch_size) for batch_size in (1, 7, 64, 1000)}) == 1


def test_sketches_are_similar_at_half_the_frame_rate():
    full_rate_sketches = compute_sketches(make_footage(1))
    half_rate_sketches = compute_sketches(make_footage(1)[::2], rate=12.5)
    assert compute_cosine_similarity(full_rate_sketches, half_rate_sketches).mean() > 0.9


def test_bars_are_detected_and_excluded_despite_a_logo():
    frames = warp_frames(make_footage(1)[:75], make_corners(0.125, 0.15, 0.875, 0.85))
    frames[:, 2:9, 90:110] = 200
    fingerprint = Fingerprint.from_bytes(compute_fingerprint(np.concatenate([frames, make_black_frames(1)])))
    assert set(map(tuple, fingerprint.unpack_bars().tolist())) == {(16, 12)}
    sketches_without_bars = compute_sketches(make_footage(1)[:75])
    assert compute_cosine_similarity(fingerprint.unpack_sketches()[:12], sketches_without_bars).min() > 0.9


def test_a_title_on_black_has_no_bars_and_is_flat():
    fingerprint = Fingerprint.from_bytes(compute_fingerprint(make_title_card(1, "", "THE END")))
    assert not fingerprint.unpack_bars().any()
    assert fingerprint.unpack_flatness().min() > 0.85
    assert Fingerprint.from_bytes(VALID_FINGERPRINT).unpack_flatness().max() < 0.5


def test_frame_displayed_for_minutes_uses_bounded_memory():
    fingerprinter = Fingerprinter()
    tracemalloc.start()
    fingerprinter.add_frames(np.array([2.0, 302.0]), make_footage(1)[:2])
    fingerprint = Fingerprint.from_bytes(fingerprinter.finish_fingerprint(303.0))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (fingerprint.start, len(fingerprint)) == (2.0, 301 * 4)
    assert peak_bytes < 20e6


def test_no_frames_give_no_samples():
    assert len(Fingerprint.from_bytes(Fingerprinter().finish_fingerprint(0))) == 0


def test_black_and_colour_bars_are_not_indexed():
    frames = np.concatenate([make_black_frames(2), make_colour_bars(2), make_footage(1)])
    ((sample_indices, _),) = select_index_keys(Fingerprint.from_bytes(compute_fingerprint(frames)))
    assert sample_indices.min() == 16  # 4 s at 4 samples per second


def test_unsupported_version_error_names_the_version():
    with pytest.raises(DescriptionError, match="version 2"):
        Fingerprint.from_bytes(VALID_FINGERPRINT[:4] + b"\x02" + VALID_FINGERPRINT[5:])


@given(st.integers(0, len(VALID_FINGERPRINT)), st.integers(0, 60), st.binary(max_size=60), st.booleans())
def test_corrupt_bytes_give_a_usable_fingerprint_or_description_error(
    offset, removed_count, inserted_bytes, same_length
):
    end_offset = offset + (len(inserted_bytes) if same_length else removed_count)
    data = VALID_FINGERPRINT[:offset] + inserted_bytes + VALID_FINGERPRINT[end_offset:]
    try:
        fingerprint = Fingerprint.from_bytes(data)
    except DescriptionError:
        # Only a wrong length or a change to the 17-byte header may be rejected.
        assert len(data) != len(VALID_FINGERPRINT) or data[:17] != VALID_FINGERPRINT[:17]
        return
    assert np.isfinite(select_index_keys(fingerprint)[0][1]).all()
    assert all(
        np.isfinite(reconstruct_window(fingerprint, first_sample, 1.6).frames).all()
        for first_sample in get_window_starts(fingerprint)
    )


@pytest.mark.parametrize("start", [float("nan"), float("inf"), 1e300])
def test_invalid_start_time_is_rejected(start):
    with pytest.raises(DescriptionError, match="damaged"):
        Fingerprint.from_bytes(VALID_FINGERPRINT[:5] + struct.pack("<d", start) + VALID_FINGERPRINT[13:])
