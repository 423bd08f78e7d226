"""Test `duplicates`: relations, widely shared footage, the cache and worker processes."""

import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import mp7gen
from mp7gen.export.results.duplicate_output import format_duplicates_text
from mp7gen.identify.duplicates import batch_scan
from tests.identify.synthetic_footage import (
    add_to_store,
    make_black_frames,
    make_corners,
    make_footage,
    make_leader,
    slice_seconds,
    warp_frames,
)


def summarize_duplicates(store):
    """Return (relation, video name, other video name) for each pair."""
    return [(pair.relation, Path(pair.video).name, Path(pair.other_video).name) for pair in mp7gen.duplicates(store)]


def test_copy_excerpt_and_shared_pairs_are_listed_once_with_ranges(tmp_path):
    add_to_store(tmp_path, "a", make_footage(1))
    add_to_store(tmp_path, "a-cropped", warp_frames(make_footage(1), make_corners(-0.16, 0, 1.16, 1))[3:, :, ::-1])
    long_footage = make_footage(2, 36)
    add_to_store(tmp_path, "b", long_footage)
    add_to_store(tmp_path, "b-excerpt", warp_frames(slice_seconds(long_footage, 4, 9), make_corners(0, 0.2, 1, 0.8)))
    add_to_store(tmp_path, "c", np.concatenate([make_footage(3), slice_seconds(long_footage, 25, 28), make_footage(4)]))
    add_to_store(tmp_path, "d", make_footage(5))
    first_pair, *other_pairs = summarize_duplicates(tmp_path)
    assert sorted(first_pair) == ["a", "a-cropped", "copy"]
    assert other_pairs == [("excerpt", "b-excerpt", "b"), ("shared", "c", "b")]
    copy_pair, _, shared_pair = mp7gen.duplicates(tmp_path)
    (part,) = shared_pair.parts
    assert (part.query_start, part.query_end, part.start, part.end) == approx((12, 15, 25, 28), abs=0.25)
    assert copy_pair.parts[0].mirrored


@pytest.mark.slow
def test_videos_that_share_only_a_film_leader_are_not_duplicates(tmp_path):
    leader = make_leader("LIBRARY")
    for index in range(5):
        add_to_store(tmp_path, f"reel-{index}", np.concatenate([leader, make_footage(index, 3)]))
    assert summarize_duplicates(tmp_path) == []


def test_widely_shared_footage_is_listed_but_does_not_make_videos_copies(tmp_path):
    for index in range(4):  # the stock shot is 9 s of each 10 s video
        add_to_store(tmp_path, f"item-{index}", np.concatenate([make_footage(10 + index, 1), make_footage(9, 9)]))
    add_to_store(tmp_path, "item-0-dub", np.concatenate([make_footage(10, 1), make_footage(9, 9)]))
    add_to_store(tmp_path, "stock", make_footage(9, 9))
    pairs = mp7gen.duplicates(tmp_path)
    assert Counter((pair.relation, pair.parts[0].widely_shared) for pair in pairs) == {
        ("copy", False): 1,
        ("excerpt", True): 5,
        ("shared", True): 9,
    }
    lines = format_duplicates_text(pairs).replace(f"{tmp_path}{os.sep}", "").splitlines()
    assert lines[0].startswith("item-0-dub is a copy of item-0 (10.0 s)")
    assert lines[-7].startswith("Widely shared footage in 6 videos")
    assert not [line for line in lines if "shares footage" in line]


def test_overlapping_excerpts_of_one_video_are_not_widely_shared(tmp_path):
    for start, end in (0, 12), (0, 8), (4, 12), (4, 8), (2.5, 9):
        add_to_store(tmp_path, f"{start}-{end}", slice_seconds(make_footage(1), start, end))
    assert [part.widely_shared for pair in mp7gen.duplicates(tmp_path) for part in pair.parts] == [False] * 10


@pytest.mark.slow
def test_all_pairs_of_many_copies_are_returned_and_printed_as_one_group(tmp_path):
    for index in range(12):
        add_to_store(tmp_path, f"copy-{index:02}", make_footage(1, 6))
    add_to_store(tmp_path, "excerpt", make_footage(1, 6)[25:100])
    pairs = mp7gen.duplicates(tmp_path)
    assert Counter(pair.relation for pair in pairs) == {"copy": 66, "excerpt": 12}
    lines = format_duplicates_text(pairs).replace(f"{tmp_path}{os.sep}", "").splitlines()
    assert lines[0].startswith("12 copies of one video (66 pairs")
    assert [line.split()[0] for line in lines[1:13]] == [f"copy-{index:02}" for index in range(12)]
    assert lines[13].startswith("excerpt is an excerpt of copy-")
    assert lines[15:] == ["  and 11 more pairs among their copies"]


def test_cached_run_scans_only_new_videos_and_equals_a_full_run(tmp_path, monkeypatch):
    add_to_store(tmp_path, "a-cropped", warp_frames(make_footage(1), make_corners(-0.16, 0, 1.16, 1))[10:])
    add_to_store(tmp_path, "b", make_footage(2))
    add_to_store(tmp_path, "b-excerpt", make_footage(2)[50:150])
    add_to_store(tmp_path, "deleted", make_footage(2))
    assert len(summarize_duplicates(tmp_path)) == 3
    scanned_names = []
    iter_overlaps = batch_scan.iter_overlaps

    def record_and_iter_overlaps(queries, *arguments):
        scanned_names.extend(query.row.name for query in queries)
        return iter_overlaps(queries, *arguments)

    monkeypatch.setattr(batch_scan, "iter_overlaps", record_and_iter_overlaps)
    add_to_store(tmp_path, "a", make_footage(1))
    (tmp_path / "deleted.xml").unlink()
    cached_result = mp7gen.duplicates(tmp_path)
    assert summarize_duplicates(tmp_path) == [("copy", "a-cropped", "a"), ("excerpt", "b-excerpt", "b")]
    assert scanned_names == ["a.xml"]

    # A corrupt cache forces a full run, which scans all four videos.
    (cache_path,) = tmp_path.glob(".*/duplicates.json")
    cache_path.write_bytes(cache_path.read_bytes().replace(b"0", b"1"))
    assert mp7gen.duplicates(tmp_path) == cached_result
    assert len(scanned_names) == 1 + 4


def test_workers_find_the_same_pairs(tmp_path, monkeypatch):
    for name, frames in (
        ("a", make_footage(1)),
        ("a-cut", make_footage(1)[50:150]),
        ("b", make_footage(2)),
        ("b-copy", make_footage(2)[5:]),
    ):
        add_to_store(tmp_path, name, frames)
    expected = mp7gen.duplicates(tmp_path)
    next(tmp_path.glob(".*/duplicates.json")).unlink()
    monkeypatch.setattr(batch_scan, "_MIN_JOB_SECONDS", 5)
    monkeypatch.setattr(batch_scan, "count_usable_cores", lambda: 2)
    monkeypatch.setattr(batch_scan, "iter_overlaps", None)  # fails if the scan runs in this process
    assert mp7gen.duplicates(tmp_path) == expected
    assert len(expected) == 2


def test_identical_files_are_copies_even_without_detail(tmp_path):
    for name, digest in ("a", "1"), ("b", "1"), ("c", "2"):
        add_to_store(tmp_path, name, make_black_frames(1), sha256=digest * 64)
    assert summarize_duplicates(tmp_path) == [("copy", "a", "b")]


def test_unrelated_videos_are_not_compared(tmp_path, monkeypatch):
    for index in range(6):
        add_to_store(tmp_path, str(index), make_footage(index))
    monkeypatch.setattr("mp7gen.identify.duplicates.overlap_search.trace_query", None)  # fails if it is called
    assert summarize_duplicates(tmp_path) == []
