"""The result of reading a file's broadcast captions, and the setting that records that they were read."""

from collections.abc import Iterable
from dataclasses import dataclass

from mp7gen.model import Media, Track
from mp7gen.model.subtitle_versions import is_outdated_stream_track
from mp7gen.model.unread_streams import remove_unread_streams

# Increment it when the decoders read more, and `ingest` reads the captions of stored files again.
CAPTIONS_SETTING = "captions-version", "1"
SERVICE_SETTING = "service"  # A track's channels, services or page, separated by commas: "service 1, CC1".
CAPTION_CODECS = "mpeg2video", "h264", "hevc"
_CAPTION_TRACK_CONTAINERS = "mov", "mxf", "mpegts"

type SettingPairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class CaptionResults:
    """A file's caption `tracks`, without ids, and the indices of the streams that were read."""

    tracks: tuple[Track, ...]
    stream_indices: frozenset[int]

    def update_settings(self, settings: SettingPairs) -> SettingPairs:
        """Return a description's `settings`, changed to say that the captions have been read."""
        return tuple(dict([*remove_unread_streams(settings, self.stream_indices), CAPTIONS_SETTING]).items())


def needs_caption_pass(media: Media, settings: Iterable[tuple[str, str]], tracks: Iterable[Track]) -> bool:
    """Return whether `media` can have captions or has outdated text `tracks`, and this version has not read them."""
    has_caption_format = media.codec in CAPTION_CODECS or media.container in _CAPTION_TRACK_CONTAINERS
    if not ((has_caption_format and not media.is_audio_only) or any(map(is_outdated_stream_track, tracks))):
        return False
    name, current_version = CAPTIONS_SETTING
    stored_version = dict(settings).get(name, "")
    return not stored_version.isdecimal() or int(stored_version) < int(current_version)
