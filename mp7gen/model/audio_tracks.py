"""The alternative audio that a listener can choose, such as another language or the music and effects."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from mp7gen.model import SoundStream
from mp7gen.model.audio_channels import MAIN_MIX, ChannelRole
from mp7gen.model.audio_selection import format_channel
from mp7gen.model.audio_summary import format_mix_channels


class AudioTrack(NamedTuple):
    """One mix, or one stream or channel pair that is in no mix."""

    selection: str  # its channels, as a value for `--audio-streams`; empty for the main mix
    language: str | None


def list_audio_tracks(audio_streams: Sequence[SoundStream]) -> list[AudioTrack]:
    """Return the main mix, the other mixes, and then the programme sound that is in no mix.

    Without channel roles, the main mix is unknown, so each of several decodable streams is a track too.
    """
    streams = [stream for stream in audio_streams if stream.codec]
    channels_by_stream = {stream.stream: stream.roles for stream in streams}
    if not any(channels_by_stream.values()):
        alternatives = streams if len(streams) > 1 else []
        return [AudioTrack("", None), *(AudioTrack(str(stream.stream), stream.language) for stream in alternatives)]
    tracks = []
    for mix_number in sorted({MAIN_MIX, *(channel.mix or MAIN_MIX for stream in streams for channel in stream.roles)}):
        mix_streams = [stream for stream in streams if any(channel.mix == mix_number for channel in stream.roles)]
        # A stream's language tag cannot describe both of two mixes on its channels.
        languages = [
            stream.language for stream in mix_streams if {channel.mix for channel in stream.roles} <= {mix_number, None}
        ]
        selection = "" if mix_number == MAIN_MIX else format_mix_channels(channels_by_stream, mix_number)
        tracks.append(AudioTrack(selection, next(filter(None, languages), None)))
    return tracks + [
        AudioTrack(selection, stream.language) for stream in streams for selection in _iter_unmixed(stream)
    ]


def _iter_unmixed(stream: SoundStream) -> Iterator[str]:
    """Yield a selection for `stream` if no mix uses it, or else for each of its pairs with unused programme sound."""
    is_unmixed = [channel.mix is None and channel.role is ChannelRole.PROGRAMME for channel in stream.roles]
    if any(is_unmixed) and all(channel.mix is None for channel in stream.roles):
        yield str(stream.stream)
        return
    for pair in batched(range(len(is_unmixed)), 2, strict=False):
        if names := [format_channel(stream.stream, index) for index in pair if is_unmixed[index]]:
            yield ",".join(names)
