"""A description's row in the catalog, and its JSON serialisation."""

import json
import os
import posixpath
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mp7gen.filesystem.uris import parse_uri_path, resolve_media_uri
from mp7gen.model import (
    AudioChannel,
    ChannelRole,
    Creator,
    Description,
    Media,
    Metadata,
    SoundStream,
    Span,
    Track,
    TrackKind,
)
from mp7gen.model.baseline import has_shots_of_unknown_origin
from mp7gen.publication import publish_name, publish_uri
from mp7gen.store.published_store import PublishedStore

_MAX_CACHED_SUMMARIES = 4096  # A server reads the same rows for every search, and counting facets reads them all.


@dataclass(frozen=True)
class CatalogRow:
    """The values of a description that are available without opening its XML file."""

    id: int
    name: str  # The XML file's path relative to the store.
    path: Path  # The XML file's path, starting with the store's path as the user gave it.
    media: Media
    span: Span
    metadata: Metadata
    settings: tuple[tuple[str, str], ...]
    tracks: tuple[Track, ...] = ()  # Only `kind` and `settings` are filled in.
    fully_checked: bool = False
    may_hide_corrections: bool = False
    other_video_count: int = 0  # The further videos that the XML file describes, which are not indexed.
    is_published: bool = field(default=False, kw_only=True)  # True if the row is from a `PublishedStore`.

    @cached_property
    def display_name(self) -> str:
        """`name`, without its directories if the row is published."""
        return publish_name(self.name) if self.is_published else self.name

    @cached_property
    def video_path(self) -> Path | None:
        """The path that the `MediaUri` refers to, or None if it is not a local file."""
        uri = self.media.uri
        # A path cannot contain NUL.
        return resolve_media_uri(uri, description=self.path) if uri and "%00" not in uri else None

    @cached_property
    def video_display_name(self) -> str:
        """The video's path for display, relative if the store's path was; or its URI if it is not a local file."""
        if self.is_published:
            return unquote(publish_uri(self.media.uri) or "") or Path(self.display_name).stem
        path = self.video_path
        if path is None:
            return self.media.uri or self.path.stem
        current_directory = Path.cwd()
        is_absolute = self.path.is_absolute() or (self.media.uri or "").startswith(("/", "file:"))
        is_in_other_tree = path.parts[:2] != current_directory.parts[:2]
        return str(path) if is_absolute or is_in_other_tree else os.path.relpath(path, current_directory)


def serialize_summary(description: Description) -> str:
    """Return the JSON from which `deserialize_row` rebuilds the `CatalogRow` of `description`."""
    span = description.span.start, description.span.end_exclusive
    track_settings = [(track.kind, dict(track.settings)) for track in description.tracks]
    other_video_count = sum(len(original.other_videos) for original in description.originals[:1])
    flags = description.fully_checked, has_shots_of_unknown_origin(description), other_video_count
    return json.dumps(
        [asdict(description.media), span, asdict(description.metadata), description.settings, track_settings, *flags],
        default=str,
    )


def _deserialize_audio_stream(values: dict[str, Any]) -> SoundStream:
    channels = (channel | {"role": ChannelRole(channel["role"])} for channel in values.pop("roles", ()))
    return SoundStream(**values, roles=tuple(AudioChannel(**channel) for channel in channels))


def deserialize_row(description_id: int, store: Path, name: str, summary_json: str) -> CatalogRow:
    summary_fields = _parse_summary(summary_json)
    return CatalogRow(
        description_id, name, store / name, *summary_fields, is_published=isinstance(store, PublishedStore)
    )


@lru_cache(_MAX_CACHED_SUMMARIES)
def _parse_summary(summary_json: str) -> tuple[Any, ...]:
    """Return the fields of `CatalogRow` from `media` on. All are immutable, so rows can share them."""
    media, span, metadata, settings, track_settings, *flags = json.loads(summary_json)
    for key in ("aspect", "frame_rate"):
        media[key] = media[key] and Fraction(media[key])
    media["timecode_jumps"] = tuple((Fraction(time), timecode) for time, timecode in media["timecode_jumps"])
    media["sound"] = tuple(map(_deserialize_audio_stream, media["sound"]))
    metadata["creators"] = [Creator(*creator) for creator in metadata["creators"]]
    metadata["fields"] = [tuple(field) for field in metadata["fields"]]
    metadata = {name: tuple(value) if isinstance(value, list) else value for name, value in metadata.items()}
    setting_pairs = tuple((key, value) for key, value in settings)
    tracks = tuple(Track("", TrackKind(kind), settings=tuple(values.items())) for kind, values in track_settings)
    return Media(**media), Span(*map(Fraction, span)), Metadata(**metadata), setting_pairs, tracks, *flags


def encode_media_path(name: str, uri: str | None) -> bytes | None:
    """Return the video's path relative to the store, which stays valid if the store moves; None if `uri` is not local.

    `name` is the file that contains `uri`, relative to the store. An absolute path stays absolute.
    """
    path = parse_uri_path(uri) if uri else None
    if path is None:
        return None
    return os.fsencode(posixpath.normpath(posixpath.join(posixpath.dirname(name), path.as_posix())))
