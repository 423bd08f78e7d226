"""Read a query, trace its pictures to the stored videos, and fingerprint its sound."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mp7gen.alignment.audio.audio_search import parse_audio_fingerprint
from mp7gen.alignment.cut_snapping import CutList
from mp7gen.alignment.tracing.fingerprint_windows import (
    get_display_aspect,
    get_window_starts,
    parse_fingerprint,
    reconstruct_window,
)
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.tracing.query_tracing import trace_query
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.common.arrays import AnyFloats
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.filesystem.paths import StrPath
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH
from mp7gen.fingerprint.fingerprinter import LumaFrames
from mp7gen.identify.matching.query_audio import QueryFingerprinter, read_audio_query
from mp7gen.identify.matching.video_windows import CutFinder, iter_video_windows
from mp7gen.model import Description, Media, Span


class TracedQuery(NamedTuple):
    """A query, with the stored pictures that it contains. `is_distinctive` is as in `TraceResult`."""

    media: Media
    span: Span
    lost: list[Span]
    audio: AudioFingerprint | None
    cuts: CutList
    video_overlaps: list[Overlap]
    is_distinctive: bool


def load_query(query: StrPath | Description) -> tuple[str, StrPath | Description]:
    """Return the display name of `query`, and its description if it is one, or else its path."""
    if isinstance(query, Description):
        return query.media.uri or "the description", query
    if Path(query).suffix.lower() in DESCRIPTION_SUFFIXES:
        from mp7gen.mpeg7.read.description_reader import read

        return str(query), read(query)
    return str(query), query


def read_query(
    name: str, query: StrPath | Description, corpus: FingerprintCorpus, progress: ProgressCallback | None
) -> TracedQuery:
    """Trace the result of `load_query` in `corpus`. A media file is decoded once."""
    if isinstance(query, Description):
        return _trace_description(name, query, corpus)
    from mp7gen.video.audio_demuxer import is_audio_recording

    if not is_audio_recording(query):
        return _trace_video(name, query, corpus, progress)
    audio, media, span, lost_spans = read_audio_query(query, progress)
    return TracedQuery(media, span, lost_spans, audio, CutList(span, None, ()), [], is_distinctive=False)


def _trace_description(name: str, description: Description, corpus: FingerprintCorpus) -> TracedQuery:
    media, span, audio = description.media, description.span, parse_audio_fingerprint(description, name)
    overlaps, is_distinctive = [], False
    if audio is None or description.fingerprint is not None:
        fingerprint, aspect = parse_fingerprint(description, name), get_display_aspect(media)
        windows = (reconstruct_window(fingerprint, start, aspect) for start in get_window_starts(fingerprint))
        trace_result = trace_query(windows, corpus)
        overlaps, is_distinctive = list(map(Overlap.from_part, trace_result.parts)), trace_result.is_distinctive
    cuts = CutList(span, media.frame_rate, (float(shot.span.start) for shot in description.shots))
    return TracedQuery(media, span, description.lost, audio, cuts, overlaps, is_distinctive)


def _trace_video(name: str, path: StrPath, corpus: FingerprintCorpus, progress: ProgressCallback | None) -> TracedQuery:
    from mp7gen.video.streams.audio_reader import AudioReader
    from mp7gen.video.video_reader import VideoReader

    cut_finder = CutFinder()

    def iter_frame_batches() -> Iterator[tuple[AnyFloats, LumaFrames]]:
        for batch in video.decode_batches():
            if progress:
                progress(float(batch.seconds[-1]), video.declared_end)
            cut_finder.add_frames(batch.seconds, batch.luma)
            yield batch.seconds, batch.luma

    with VideoReader(path, size=(FRAME_WIDTH, FRAME_HEIGHT)) as video:
        audio_fingerprinter = QueryFingerprinter(AudioReader(video))
        trace_result = trace_query(iter_video_windows(iter_frame_batches(), lambda: float(video.aspect)), corpus)
        audio = audio_fingerprinter.build_fingerprint()
        timeline = video.timeline
        media = video.build_media(name)
        span = timeline.get_span(0, len(timeline))
        lost_spans = video.corruption.compute_lost_spans(timeline)
    overlaps = [Overlap.from_part(part, is_still=len(timeline) == 1) for part in trace_result.parts]
    cuts = CutList(span, media.frame_rate, cut_finder.list_cut_times())
    # Sound can outlast the pictures, as it does under a single frame.
    span = Span(span.start, max(span.end_exclusive, audio_fingerprinter.end_seconds))
    return TracedQuery(media, span, lost_spans, audio, cuts, overlaps, trace_result.is_distinctive)
