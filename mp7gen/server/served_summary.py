"""Extend a stored video's summary with what the server needs: its API key, URLs, sort keys and file status."""

import os
import re
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from mp7gen.publication import is_restricted
from mp7gen.server.public_url import build_public_path
from mp7gen.store.text.tokenizer import normalize_text
from mp7gen.store.video_summary import VideoSummary
from mp7gen.video.sources.source_resolution import strip_title_number
from mp7gen.web.cards import get_video_name


def encode_video_key(name: str) -> str:
    """Return the API key for a description's `name` in the store, escaping control and undecodable bytes as `~XX`."""
    escape_pattern = r"~(?=[0-9A-F]{2})|[\x00-\x1f\x7f\ud800-\udfff]"
    return re.sub(
        escape_pattern, lambda regex_match: "".join(f"~{byte:02X}" for byte in os.fsencode(regex_match[0])), name
    )


def decode_video_key(key: str) -> str:
    """Return the name in the store for the API `key`. This is the inverse of `encode_video_key`."""
    name_bytes = re.sub(
        rb"~([0-9A-F]{2})", lambda regex_match: bytes.fromhex(regex_match[1].decode()), key.encode(errors="replace")
    )
    with suppress(UnicodeError):  # Only Windows raises it.
        return os.fsdecode(name_bytes)
    return key


def make_natural_sort_key(text: str) -> str:
    """Normalize `text` and zero-pad its numbers, so that "Reel 9" sorts before "Reel 10"."""
    return re.sub(r"[0-9]+", lambda digits_match: digits_match[0].zfill(12), normalize_text(text))


class ServedSummary(VideoSummary):
    """The summary of a stored video, with its names and URLs in the HTTP API."""

    @cached_property
    def key(self) -> str:
        return encode_video_key(self.row.display_name)

    @cached_property
    def file_name(self) -> str:
        return get_video_name(self.row.media, self.row.path)

    @property
    def title(self) -> str:
        return self.row.metadata.title or self.file_name

    @cached_property
    def is_restricted(self) -> bool:
        return is_restricted(self.row.metadata)

    @cached_property
    def sortable_title(self) -> str:
        return make_natural_sort_key(self.title)

    @cached_property
    def sortable_identifier(self) -> str:
        return make_natural_sort_key(self.row.metadata.identifier or "")

    @property
    def api_url(self) -> str:
        return build_public_path(f"/api/videos/{quote(self.key)}")

    @property
    def content_tag(self) -> str:
        """A short hash for image URLs, so that a browser's cache never shows an earlier video of the same name."""
        return re.sub(r"\W", "", self.row.media.sha256 or self.revision, flags=re.ASCII)[:8]

    @property
    def page_url(self) -> str:
        return build_public_path(f"/watch?video={quote(self.key)}")

    @cached_property
    def _candidate_paths(self) -> tuple[str, ...]:
        """The described path of the video's first file, then the same file name beside the description."""
        path = self.row.video_path
        if not path:
            return ()
        candidates = path, self.row.path.parent / path.name
        return tuple(dict.fromkeys(os.fspath(strip_title_number(candidate)) for candidate in candidates))

    def get_file_stat(self) -> os.stat_result | None:
        """Return the `stat` result of the video's first file, or None if the video is offline."""
        for path in self._candidate_paths:
            try:
                return os.stat(path)  # noqa: PTH116 - a listing calls this for every video
            except OSError:
                continue
        return None
