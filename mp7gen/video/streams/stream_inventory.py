"""List the video and subtitle streams of a container that `describe` does not read."""

from typing import Any

from av.stream import Disposition

from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.streams.dvd_subpictures import sample_unlisted_stream_names
from mp7gen.video.streams.subtitle_tracks import is_text_subtitle_stream


def find_unread_streams(demuxer: PacketReader, read_stream_index: int) -> list[str]:
    """Return a label for each further video stream, and each subtitle stream that is not text."""
    streams = demuxer.container.streams
    unread_streams: list[Any] = [
        *(
            stream
            for stream in streams.video
            if stream.index != read_stream_index
            and stream.frames != 1  # Cover art or a thumbnail.
            and not stream.disposition & (Disposition.attached_pic | Disposition.timed_thumbnails)
        ),
        *(stream for stream in streams.subtitles if not is_text_subtitle_stream(stream)),
    ]
    return [
        f"{stream.type} stream {stream.index} ({stream.cctx.codec.canonical_name if stream.cctx else 'no decoder'})"
        for stream in sorted(unread_streams, key=lambda stream: stream.index)
    ] + [f"subtitle {name} (dvd_subtitle)" for name in sample_unlisted_stream_names(demuxer)]
