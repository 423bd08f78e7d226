"""Find the files that a description's media URI may refer to, without loading PyAV."""

import os
from pathlib import Path

from mp7gen.errors import MissingFileError
from mp7gen.filesystem.network_shares import SHARES_VARIABLE
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.filesystem.uris import parse_uri_path, resolve_media_uri
from mp7gen.video.sources.source_resolution import strip_title_number


def list_candidate_paths(uri: str | None, description_path: StrPath | None) -> list[Path]:
    """Return the existing files that `uri` may refer to, the likeliest first, or raise `MissingFileError`."""
    if not uri:
        raise MissingFileError("the description has no media URI")
    literal_path = parse_uri_path(uri)
    if literal_path is None:
        raise MissingFileError(f"{format_path(uri)}: the media URI is not a local file")
    # A description written to standard output has the path as it was typed, relative to an unknown directory.
    paths = [
        resolve_media_uri(uri, description=description_path),
        resolve_media_uri(uri),
        Path(description_path or "").parent / literal_path.name,
    ]
    existing_paths = [path for path in dict.fromkeys(paths) if path and os.path.isfile(strip_title_number(path))]  # noqa: PTH113
    if not existing_paths and paths[0] is None:
        raise MissingFileError(
            f"{format_path(literal_path)}: the description refers to a network share that you have not named; "
            f"to allow it, add it to {SHARES_VARIABLE}"
        )
    if not existing_paths:
        raise MissingFileError(f"{format_path(literal_path)}: the video was not found")
    return existing_paths
