"""Put a file's channel roles into words: for `show`, and for the notices about audio that is not heard."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from mp7gen.model import Media
from mp7gen.model.audio_channels import MAIN_MIX, AudioChannel, ChannelRole
from mp7gen.model.audio_selection import format_channel

# Settings of a description: the streams that were chosen by hand, and any problem with a scan's sound file.
AUDIO_STREAMS_SETTING, SOUND_NOTICE_SETTING = "audio-streams", "sound-notice"


def format_channel_role(channel: AudioChannel) -> str:
    """Return the role and use of `channel`, such as "inverted copy of 1:1 (main mix, FR)"."""
    role = channel.role.replace("-", " ") + (f" of {channel.copy_of}" if channel.copy_of else "")
    if channel.mix is None:
        return role
    return f"{role} ({'main mix' if channel.mix == MAIN_MIX else f'mix {channel.mix}'}, {channel.position})"


def _format_selection(channels_by_stream: Mapping[int, Sequence[AudioChannel]], keys: list[tuple[int, int]]) -> str:
    """Return the (stream index, channel index) `keys` as a value for `--audio-streams`."""
    names = (
        str(stream_index)
        if sum(key[0] == stream_index for key in keys) == len(channels_by_stream[stream_index])
        else format_channel(stream_index, channel_index)
        for stream_index, channel_index in sorted(keys)
    )
    return ",".join(dict.fromkeys(names))


def format_mix_channels(channels_by_stream: Mapping[int, Sequence[AudioChannel]], mix_number: int) -> str:
    """Return the channels of a mix as a value for `--audio-streams`."""
    keys = [
        (stream_index, channel_index)
        for stream_index, channels in channels_by_stream.items()
        for channel_index, channel in enumerate(channels)
        if channel.mix == mix_number
    ]
    return _format_selection(channels_by_stream, keys)


def _explain_unheard_channel(channel: AudioChannel) -> str | None:
    """Return why `channel` is not in the main mix, or None if it is, or if no content is lost."""
    if channel.mix == MAIN_MIX:
        return None
    if channel.mix:
        return "another language, commentary or mix; without --audio-streams, only the speech pass reads it"
    return {
        ChannelRole.DATA: "SMPTE 337 data, such as Dolby E, which is not decoded",
        ChannelRole.TIMECODE: "linear timecode, which is not decoded",
        ChannelRole.PROGRAMME: "sound outside the main mix; it is read only with --audio-streams",
    }.get(channel.role)


def list_audio_notices(media: Media, settings: Iterable[tuple[str, str]] = ()) -> list[str]:
    """Name each stream, channel or sound file that is not in the main mix, unless it is empty or a copy."""
    channels_by_stream = {audio_stream.stream: audio_stream.roles for audio_stream in media.sound}
    keys_by_reason = defaultdict(list)
    for stream_index, channels in channels_by_stream.items():
        for channel_index, channel in enumerate(channels):
            if reason := _explain_unheard_channel(channel):
                keys_by_reason[channel.mix, reason].append((stream_index, channel_index))
    notices = [
        f"audio {_format_selection(channels_by_stream, keys)}: {reason}" for (_, reason), keys in keys_by_reason.items()
    ]
    is_surveyed = any(channels_by_stream.values())
    for audio_stream in media.sound:
        if not audio_stream.codec:
            notices.append(f"audio {audio_stream.stream}: FFmpeg has no decoder for its codec")
        elif is_surveyed and not audio_stream.roles:
            notices.append(f"audio {audio_stream.stream}: no samples could be decoded")
    return notices + [value for name, value in settings if name == SOUND_NOTICE_SETTING]
