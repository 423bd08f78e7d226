"""The setting that lists the streams of a video file that no pass read, such as bitmap subtitles."""

from collections.abc import Collection, Iterable, Sequence

from mp7gen.model import Track
from mp7gen.model.unread_text import list_unread_text_notices

BITMAP_SUBTITLE_CODECS = "dvb_subtitle", "dvd_subtitle", "hdmv_pgs_subtitle", "xsub"  # FFmpeg's canonical names
_SETTING_NAME = "unread-streams"
_SEPARATOR = "; "


def build_unread_setting(stream_labels: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Return the setting for `stream_labels`, such as "subtitle stream 2 (dvdsub)", or nothing if there are none."""
    return ((_SETTING_NAME, _SEPARATOR.join(stream_labels)),) if stream_labels else ()


def remove_unread_streams(
    settings: Iterable[tuple[str, str]], stream_indices: Collection[int]
) -> tuple[tuple[str, str], ...]:
    """Return a description's `settings` without the labels of the subtitle streams at `stream_indices`."""
    values = dict(settings)
    prefixes = tuple(f"subtitle stream {index} " for index in stream_indices)
    labels = values.get(_SETTING_NAME, "").split(_SEPARATOR)
    values[_SETTING_NAME] = _SEPARATOR.join(label for label in labels if not label.startswith(prefixes))
    return tuple((name, value) for name, value in values.items() if value or name != _SETTING_NAME)


def list_unread_streams(settings: Iterable[tuple[str, str]], tracks: Iterable[Track]) -> list[str]:
    """Return a message for each unread stream in a description's `settings` that is not among its `tracks`."""
    read_prefixes = tuple(f"subtitle {track.source} " for track in tracks if track.model)
    labels = dict(settings).get(_SETTING_NAME, "").split(_SEPARATOR)
    return [f"{label} was not read" for label in labels if label and not label.startswith(read_prefixes)]


def is_about_bitmap_subtitles(message: str) -> bool:
    """Return whether a `message` from `list_unread_streams` names a stream that the `writing` pass reads."""
    return any(f"({codec})" in message for codec in BITMAP_SUBTITLE_CODECS)


def list_unread_notices(settings: Iterable[tuple[str, str]], tracks: Sequence[Track]) -> list[str]:
    """Return the messages for standard error about a description's unread streams and unread text."""
    stream_notices = [
        f"{message}; --recognise writing reads it" if is_about_bitmap_subtitles(message) else message
        for message in list_unread_streams(settings, tracks)
    ]
    return stream_notices + list_unread_text_notices(tracks)
