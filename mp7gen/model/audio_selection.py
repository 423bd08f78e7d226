"""Parse the option that chooses audio streams and channels by hand, and name channels in the same notation."""

import re
from collections.abc import Iterable

from mp7gen.errors import OptionError

type AudioStreamsOption = str | int | Iterable[str | int]

_ITEM_PATTERN = re.compile(r"(0|[1-9][0-9]{0,3})(:[1-9][0-9]{0,3})?")


def format_channel(stream_index: int, channel_index: int) -> str:
    """Return the name of a channel, such as "1:2". Names number the channels from 1, and `channel_index` is from 0."""
    return f"{stream_index}:{channel_index + 1}"


def normalize_audio_streams(option: AudioStreamsOption | None) -> str | None:
    """Return `option` as comma-separated stream indices and channel names, such as "1,2:3", without duplicates."""
    if option is None:
        return None
    text = str(option) if isinstance(option, str | int) else ",".join(map(str, option))
    items = [item.strip() for item in text.split(",")]
    if not all(map(_ITEM_PATTERN.fullmatch, items)):
        raise OptionError(
            f"audio-streams must list stream indices or STREAM:CHANNEL pairs, such as 3,4 or 1:7,1:8, got {text!r}"
        )
    return ",".join(dict.fromkeys(items))
