"""The setting that counts the transmission errors of a caption track.

Few off-air recordings have none and nobody can correct the source, so they are a notice and not a `Track.problem`.
"""

from collections.abc import Iterable

from mp7gen.model.caption_results import SERVICE_SETTING
from mp7gen.model.tracks import Track

ERRORS_SETTING = "errors"


def list_caption_notices(tracks: Iterable[Track]) -> list[str]:
    """Return a message for each of `tracks` whose captions have lost characters."""
    return [
        f"the captions of {track.source} ({track.get_setting(SERVICE_SETTING)}) have {count} transmission "
        f"{'error' if count == '1' else 'errors'}"
        for track in tracks
        if track.get_setting(SERVICE_SETTING) and (count := track.get_setting(ERRORS_SETTING))
    ]
