"""A size-limited, least-recently-used disk cache for data that can be regenerated."""

import os
from collections import OrderedDict
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from uuid import uuid4


class FileCache:
    """Store one file per key. I/O errors are ignored, so a full disk or a deleted file only causes a cache miss."""

    def __init__(self, directory: Path, max_bytes: float) -> None:
        self._directory, self._max_bytes, self._lock = directory, max_bytes, Lock()
        existing_files = []
        with suppress(OSError), os.scandir(directory) as entries:
            existing_files = [(entry.stat().st_mtime_ns, entry.name, entry.stat().st_size) for entry in entries]
        self._size_by_file_name = OrderedDict((name, size) for _, name, size in sorted(existing_files))
        self._total_bytes = sum(self._size_by_file_name.values())
        self._evict_files(0)

    def _get_path(self, key: object) -> Path:
        return self._directory / blake2b(ascii(key).encode(), digest_size=16).hexdigest()

    def get(self, key: object) -> bytes | None:
        path = self._get_path(key)
        try:
            data = path.read_bytes()
            os.utime(path)
        except OSError:
            return None
        with self._lock, suppress(KeyError):
            self._size_by_file_name.move_to_end(path.name)
        return data or None

    def put(self, key: object, data: bytes) -> None:
        if len(data) > self._max_bytes:
            return
        path, temporary_path = self._get_path(key), self._directory / f"{uuid4().hex}.part"
        with self._lock, suppress(OSError):
            self._total_bytes -= self._size_by_file_name.pop(path.name, 0)
            self._evict_files(len(data))
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                temporary_path.write_bytes(data)
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)
            self._size_by_file_name[path.name] = len(data)
            self._total_bytes += len(data)

    def _evict_files(self, required_bytes: int) -> None:
        """Delete the least recently used files until `required_bytes` more fit within the size limit."""
        while self._size_by_file_name and self._total_bytes + required_bytes > self._max_bytes:
            name, size = self._size_by_file_name.popitem(last=False)
            self._total_bytes -= size
            with suppress(OSError):
                (self._directory / name).unlink()
