"""Test that `HashedFile` computes the correct SHA-256 while it is read."""

import hashlib
import random
import threading

import pytest

from mp7gen.video.sources import hashed_file
from mp7gen.video.sources.hashed_file import HashedFile
from mp7gen.video.sources.source_resolution import build_single_file_source


@pytest.mark.parametrize("seed", range(10))
def test_hash_is_correct_after_random_seeks_and_reads(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(hashed_file, "HASH_BATCH_BYTES", 20_000)
    monkeypatch.setattr(hashed_file, "MAX_HASHED_SKIP_BYTES", 50_000)
    monkeypatch.setattr(hashed_file, "_BORROWED_BLOCK_BYTES", 7_000)
    rng, initial_thread_count = random.Random(seed), threading.active_count()
    (path := tmp_path / "master").write_bytes(content := rng.randbytes(1_000_000))
    file = HashedFile(build_single_file_source(path), compute_hash=True)
    for _ in range(45):
        if rng.random() < 0.3:
            file.seek(max(file.tell() + rng.randint(-80_000, 80_000), 0))
        start, size = file.tell(), rng.randint(1, 15_000)
        assert file.read(size) == content[start : start + size]
        start, buffer = file.tell(), bytearray(rng.randint(1, 40_000))
        byte_count = file.readinto(memoryview(buffer))
        assert buffer[:byte_count] == content[start : start + len(buffer)]
    assert file.compute_sha256() == file.compute_sha256() == hashlib.sha256(content).hexdigest()
    file.close()
    assert threading.active_count() <= initial_thread_count
