"""Answer questions about a video file from its headers, in plain values, so that callers need no PyAV objects."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from av.stream import Disposition, Stream

from mp7gen.model.audio_channels import MAIN_MIX, ChannelRole
from mp7gen.video.audio.audio_source import AudioSource
from mp7gen.video.audio.mixing import list_mix_streams
from mp7gen.video.conversion.tone_mapping import HLG, PQ
from mp7gen.video.playback_mix import resolve_mix_plan
from mp7gen.video.verified_video import VerifiedVideoFile

_MAX_STREAM_START_SECONDS = 0.09  # Firefox starts all streams together and ignores their start times.
_PROGRESSIVE_FIELD_ORDERS = 0, 1  # FFmpeg's values for unspecified and progressive.


class HeaderSummary(NamedTuple):
    """What a file's headers declare about its selected video stream and its audio."""

    codec: str  # FFmpeg's name for the video codec.
    frame_rate: Fraction | None
    end_seconds: float | None
    is_intra_only: bool  # Every frame of this codec is a key frame.
    has_audio: bool
    has_decodable_audio: bool


def read_header_summary(video_file: VerifiedVideoFile) -> HeaderSummary:
    with video_file.open_demuxer() as demuxer, AudioSource(demuxer.media_source) as audio_source:
        codec = demuxer.stream.cctx.codec
        return HeaderSummary(
            codec=codec.canonical_name,
            frame_rate=demuxer.declared_rates[0],
            end_seconds=demuxer.declared_end,
            is_intra_only=codec.intra_only,
            has_audio=bool(demuxer.container.streams.audio or audio_source.stream_headers),
            has_decodable_audio=bool(audio_source.stream_headers),
        )


def is_browser_playable(video_file: VerifiedVideoFile) -> bool:
    """Return whether every browser can play `video_file` without transcoding, in sync and with the right sound."""
    extents = video_file.stream_source.media_source.extents
    if not video_file.can_seek or len(extents) > 1 or extents[0].start:
        return False
    with video_file.open_demuxer() as demuxer:
        codec = demuxer.stream.cctx
        streams = demuxer.container.streams
        return (
            "mp4" in demuxer.format
            and codec.name == "h264"
            and codec.pix_fmt == "yuv420p"
            and codec.color_trc not in (PQ, HLG)
            and codec.field_order in _PROGRESSIVE_FIELD_ORDERS
            and len(streams.video) == 1
            and all(stream.cctx and stream.cctx.name == "aac" for stream in streams.audio)
            and all(map(_starts_at_zero, (demuxer.stream, *streams.audio)))
            and _plays_main_mix(video_file, streams.audio)
        )


def _plays_main_mix(video_file: VerifiedVideoFile, audio_streams: Sequence[Stream]) -> bool:
    """Return whether the audio stream that any browser chooses, the first or the default one, is the main mix."""
    if not audio_streams:
        return True
    default_indices = {stream.index for stream in audio_streams if stream.disposition & Disposition.default}
    if default_indices and audio_streams[0].index not in default_indices:
        return False
    plan, first_index = resolve_mix_plan(video_file), audio_streams[0].index
    return list_mix_streams(plan, MAIN_MIX) == [first_index] and all(
        channel.role is not ChannelRole.INVERTED_COPY
        if channel.mix == MAIN_MIX
        else channel.role is ChannelRole.SILENCE
        for channel in plan[first_index]
    )


def _starts_at_zero(stream: Stream) -> bool:
    return abs(float((stream.start_time or 0) * (stream.time_base or 0))) < _MAX_STREAM_START_SECONDS
