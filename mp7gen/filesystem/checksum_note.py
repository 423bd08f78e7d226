"""Mark exported WebVTT captions with a checksum, so that they are not read back as subtitles while unchanged."""

import hashlib

_CHECKSUM_NOTE_PREFIX = b"\nNOTE Exported by mp7gen. Checksum: "


def _compute_checksum(data: bytes) -> bytes:
    """Hash `data` without its byte-order mark and carriage returns, which a transfer may add."""
    content = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"")
    return hashlib.blake2b(content, digest_size=8).hexdigest().encode()


def append_checksum_note(webvtt: bytes) -> bytes:
    """Return `webvtt` with a comment that identifies it even without a receipt, as after a download."""
    return webvtt + _CHECKSUM_NOTE_PREFIX + _compute_checksum(webvtt) + b"\n"


def has_valid_checksum_note(data: bytes) -> bool:
    content, note_prefix, checksum = data.rpartition(_CHECKSUM_NOTE_PREFIX)
    return bool(note_prefix) and checksum.strip() == _compute_checksum(content)
