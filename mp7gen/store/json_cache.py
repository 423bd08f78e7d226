"""Read and write versioned, checksummed JSON files in a store's cache directory."""

import json
import zlib
from pathlib import Path
from typing import Any

from mp7gen.filesystem.atomic_write import write_atomically


def write_cache_file(path: Path, version: str, content: object) -> None:
    json_bytes = json.dumps([version, content], separators=(",", ":")).encode()
    write_atomically(path, b"[%d,%s]" % (zlib.crc32(json_bytes), json_bytes))


def read_cache_file(path: Path, version: str) -> Any:
    """Return the content that `write_cache_file` wrote, or None if it is missing, corrupt or not of `version`."""
    try:
        checksum, _, json_bytes = path.read_bytes()[1:-1].partition(b",")
    except OSError:
        return None
    if checksum != b"%d" % zlib.crc32(json_bytes) or not json_bytes:
        return None
    stored_version, content = json.loads(json_bytes)
    return content if stored_version == version else None
