"""Decide which videos, fields and names leave the archive. Every publishing output calls `publish_description`.

A read-only server caches the result, so increment `CATALOG_VERSION` whenever these rules change.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Self
from urllib.parse import quote, unquote_to_bytes

from mp7gen.errors import OptionError
from mp7gen.fields import get_title_type, normalize_heading, resolve_field_name
from mp7gen.filesystem.suffixes import AUDIO_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES
from mp7gen.model import Description, Metadata, Track, TrackSetting
from mp7gen.settings import Settings

# Normalised headings. "Accession number" and "access copy" are not access conditions.
_ACCESS_HEADING_PATTERN = re.compile(
    r"(access(rights?|status|level|conditions?|restrictions?)?|(conditionsgoverning|restrictionson)access)\d*"
)
_UNRESTRICTED_ACCESS_VALUES = "", "open", "public"
_PUBLIC_URI_PATTERN = re.compile(r"(?i)(https?|rtsp|rtmps?)://|(urn|doi|hdl|ark|info):")
_URL_OR_ROOTED_PATH_PATTERN = re.compile(r"(?i)(file|smb|afp|nfs):|[a-z][\w+.-]*:[/\\]|(~|\.{0,2})[/\\]")
_HOST_OR_DOI_PATTERN = re.compile(r"([a-z0-9-]+\.)+([a-z]{2,}|\d{4,})/")
_MEDIA_SUFFIXES = frozenset((*VIDEO_SUFFIXES, *AUDIO_SUFFIXES, *IMAGE_SUFFIXES))
# `store_paths.find_unused_name` appends the video's directory, in parentheses, to a name that is in use.
_DIRECTORY_SUFFIX_PATTERN = re.compile(r"(.*?\.\w{2,4}|.*?) \(.*\)")
# A directory name may contain spaces, so the match extends to the last separator in the message.
_MESSAGE_DIRECTORY_PATTERN = re.compile(r"""(?<![^\s('"])(?:file:|[A-Za-z]:|\.{1,2})?[/\\](?=\S)(?:.*[/\\])?""")


class RestrictedVideoError(OptionError):
    """The `access` field of a video forbids publishing it."""


@dataclass(frozen=True)
class PublicationPolicy:
    """The user's exceptions to the default, which publishes only the standard fields of unrestricted videos."""

    field_names: frozenset[str] = frozenset()  # The normalised headings of the custom fields to publish.
    includes_restricted: bool = False

    @classmethod
    def from_options(cls, publish_field: str | Iterable[str] = (), *, include_restricted: bool = False) -> Self:
        headings = [publish_field] if isinstance(publish_field, str) else publish_field
        return cls(frozenset(map(normalize_heading, headings)), include_restricted)


def is_access_heading(heading: str) -> bool:
    return _ACCESS_HEADING_PATTERN.fullmatch(normalize_heading(heading)) is not None


def is_restricted(metadata: Metadata) -> bool:
    """Return whether any value of any access field is something other than empty, `open` or `public`."""
    access_texts = (text for heading, text in metadata.fields if is_access_heading(heading))
    values = (value for text in access_texts for value in re.split(r"[;|,\n]", text))
    return any(value.strip().casefold() not in _UNRESTRICTED_ACCESS_VALUES for value in values)


def publish_description(description: Description, policy: PublicationPolicy) -> Description:
    """Return the copy of `description` that may leave the archive, or raise `RestrictedVideoError`.

    The copy has no private fields, no directories, and none of the XML that the model cannot represent.
    """
    metadata = publish_metadata(description.metadata, policy)
    if is_restricted(description.metadata):
        if not policy.includes_restricted:
            raise RestrictedVideoError(
                f"the access field restricts {publish_uri(description.media.uri) or 'the video'}; "
                "pass --include-restricted to publish it nevertheless"
            )
        if not is_restricted(metadata):  # The recipient's store must restrict it too, without learning the reason.
            metadata = replace(metadata, fields=(*metadata.fields, ("access", "restricted")))
    # The other settings include checksums of private fields, and records of imported files.
    analysis_settings = dict(Settings.from_pairs(description.settings).as_pairs())
    sound = tuple(
        replace(stream, file=stream.file and get_base_name(stream.file)) for stream in description.media.sound
    )
    return replace(
        description,
        media=replace(description.media, uri=publish_uri(description.media.uri), sound=sound),
        metadata=metadata,
        settings=tuple((name, value) for name, value in description.settings if name in analysis_settings),
        tracks=tuple(map(_publish_track, description.tracks)),
        originals=(),
    )


def publish_metadata(metadata: Metadata, policy: PublicationPolicy) -> Metadata:
    """Return `metadata` with only the standard fields and those that `policy` names."""
    fields = tuple(
        (heading, value)
        for heading, value in metadata.fields
        if normalize_heading(heading) in policy.field_names or _is_standard_heading(heading)
    )
    return replace(metadata, fields=fields, uri=metadata.uri and _publish_catalogue_uri(metadata.uri))


def _is_standard_heading(heading: str) -> bool:
    """Return whether `heading` is a standard column, although its value is stored in `Metadata.fields`.

    A language is stored there if it is not in ISO 639. A working title is private, as it may never have been public.
    """
    return resolve_field_name(heading) == "language" or get_title_type(heading) not in (None, "Working")


def _publish_catalogue_uri(uri: str) -> str | None:
    """Apply `publish_uri` to a URL or a path. Keep other text, such as `F/1956/12` or `example.org/films/12`."""
    is_relative_path = get_base_name(uri) != uri and (
        "\\" in uri or uri.endswith("/") or PurePosixPath(uri).suffix.lower() in _MEDIA_SUFFIXES
    )
    if _URL_OR_ROOTED_PATH_PATTERN.match(uri) or (is_relative_path and not _HOST_OR_DOI_PATTERN.match(uri)):
        return publish_uri(uri)
    return uri


def _publish_track(track: Track) -> Track:
    settings = []
    for name, value in track.settings:
        if name == TrackSetting.PROBLEM:
            settings.append((name, "the source of this track could not be read completely"))
        elif name in (TrackSetting.MODEL, TrackSetting.SOURCE):
            settings.append((name, get_base_name(value)))
        elif get_base_name(value) == value:
            settings.append((name, value))
    return replace(track, settings=tuple(settings))


def get_base_name(path: str) -> str:
    """Return the last component of a POSIX or Windows `path`."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def publish_uri(uri: str | None) -> str | None:
    """Return a web URL without its credentials, a persistent identifier unchanged, or else only the file name."""
    if not uri:
        return None
    if _PUBLIC_URI_PATTERN.match(uri):
        return re.sub(r"^(\w+://)[^/]*@", r"\1", uri)
    # Decode first, because another tool's Windows path may have percent-encoded separators.
    return quote(re.split(rb"[/\\]", unquote_to_bytes(os.fsencode(uri)).rstrip(b"/\\"))[-1]) or None


def strip_directory_suffix(stem: str) -> str:
    """Return the `stem` of a description's file name without the directory name that a store may have appended."""
    suffix_match = _DIRECTORY_SUFFIX_PATTERN.fullmatch(stem)
    return suffix_match[1] if suffix_match else stem


def publish_name(name: str) -> str:
    """Return the public name of the description whose path in its store is `name`.

    A digest replaces any directory in `name`. The result is stable, since it does not depend on other descriptions.
    """
    path = PurePosixPath(name)
    stem = strip_directory_suffix(path.stem)
    if stem + path.suffix == name:
        return name
    return f"{stem}-{compute_name_digest(name)}{path.suffix}"


def compute_name_digest(name: str) -> str:
    return hashlib.blake2b(os.fsencode(name), digest_size=5).hexdigest()


def publish_message(message: str) -> str:
    """Return `message` without the directories of its paths. The text between two paths is removed too."""
    return _MESSAGE_DIRECTORY_PATTERN.sub("", message)
