"""Build subtitle tracks from embedded text streams, and number the subtitle tracks of a video."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from av.stream import Disposition

from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Track, TrackKind, TrackSetting
from mp7gen.model.baseline import record_cue_digests
from mp7gen.model.caption_results import CaptionResults
from mp7gen.model.subtitle_versions import FORCED_SETTING, READER_SETTING
from mp7gen.version import TOOL_NAME
from mp7gen.video import container_headers as headers
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.subtitles.cue_collector import CueCollector
from mp7gen.video.subtitles.ttml_stream import TtmlCollector
from mp7gen.video.subtitles.webvtt_stream import WebVttCollector

_BITMAP_CODECS = {"dvbsub", "dvdsub", "pgssub", "xsub", "libzvbi_teletextdec"}


def is_text_subtitle_stream(stream: Any) -> bool:
    return stream.name == "ttml" or (stream.cctx is not None and stream.cctx.name not in _BITMAP_CODECS)


def _create_collector(demuxer: PacketReader, stream: Any) -> CueCollector | TtmlCollector | WebVttCollector | None:
    """Return the collector for a subtitle or data `stream`, or None if it cannot have text subtitles."""
    if stream.type == "data":
        if demuxer.container_format != "mov" or stream.name or "timecode" in stream.metadata:
            return None
        return WebVttCollector(headers.get_playback_origin(demuxer.container))
    if not is_text_subtitle_stream(stream) or stream.name == "cc_dec":  # `CaptionReader` reads CEA-608.
        return None
    origin = headers.get_playback_origin(demuxer.container)
    return TtmlCollector(origin) if stream.name == "ttml" else CueCollector(stream.name, origin)


class EmbeddedSubtitleReader:
    """Collects a video's text subtitle streams while its frames are read."""

    def __init__(self, demuxer: PacketReader) -> None:
        self._streams = []
        for stream in (*demuxer.container.streams.subtitles, *demuxer.container.streams.data):
            if not (collector := _create_collector(demuxer, stream)):
                continue
            demuxer.listeners[stream.index] = collector.add_packet
            is_forced = bool(stream.disposition & Disposition.forced)
            self._streams.append((stream.index, headers.get_language(stream), is_forced, collector))

    def build_tracks(self) -> list[Track]:
        tracks = []
        for stream_index, language, is_forced, collector in self._streams:
            settings = [(TrackSetting.SOURCE, f"stream {stream_index}"), READER_SETTING, *[FORCED_SETTING] * is_forced]
            if collector.unreadable_count:
                problem = f"{collector.unreadable_count} subtitles of stream {stream_index} are damaged or not UTF-8"
                settings.append((TrackSetting.PROBLEM, problem))
            if collector.packet_count:
                cues = collector.build_cues()
                tracks.append(Track("", TrackKind.SUBTITLES, cues, language, TOOL_NAME, tuple(settings)))
        return tracks

    def add_to_results(self, captions: CaptionResults) -> CaptionResults:
        """Return `captions` with this reader's tracks and streams added, and with ids, for a stored description."""
        stream_indices = captions.stream_indices | {stream_index for stream_index, *_ in self._streams}
        tracks = assign_track_ids([*self.build_tracks(), *captions.tracks])
        return replace(captions, tracks=tracks, stream_indices=stream_indices)


def reread_subtitle_streams(path: StrPath) -> CaptionResults:
    """Read only the text subtitle streams of the audio recording at `path`."""
    with PacketReader(path) as demuxer:
        reader = EmbeddedSubtitleReader(demuxer)
        for packet in demuxer.iter_all_packets():
            if packet is not None and (listener := demuxer.listeners.get(packet.stream_index)):
                listener(packet)
        return reader.add_to_results(CaptionResults((), frozenset()))


def assign_track_ids(tracks: Iterable[Track]) -> tuple[Track, ...]:
    """Return `tracks` with track ids, cue ids and cue digests.

    An embedded stream that duplicates a track is omitted.
    """
    numbered_tracks: list[Track] = []
    seen_cues = set()
    for track in tracks:
        track_id = f"{track.kind}-{len(numbered_tracks) + 1}"
        if track.cues in seen_cues and track.cues:
            if not track.source_digest:
                continue
            track = replace(track, cues=())  # A duplicate sidecar keeps an empty track, to record that it was read.
        seen_cues.add(track.cues)
        cues = (replace(cue, id=f"{track_id}.cue-{cue_number}") for cue_number, cue in enumerate(track.cues, 1))
        numbered_tracks.append(record_cue_digests(replace(track, id=track_id, cues=tuple(cues))))
    return tuple(numbered_tracks)
