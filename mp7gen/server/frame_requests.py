"""Fetch the frames of stored videos with limited concurrency, since one page requests dozens at once."""

from collections.abc import Sequence
from fractions import Fraction

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from mp7gen.export.waveform_images import get_window_span, render_waveform
from mp7gen.model import Span, Waveform
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.server.proxy import encode_jpeg
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import NotFoundError, ServerState
from mp7gen.web.thumbnails import render_placeholder

# Frame requests wait on these limiters, so that they do not occupy the threads that searches need. Videos that must be
# decoded from their start have a separate limiter, so that one long video does not block other pages.
_LIMITER_BY_SEEKABILITY: RunVar[dict[bool, CapacityLimiter]] = RunVar("frame_limiters")


def _get_limiter(*, is_seekable: bool) -> CapacityLimiter:
    if not (limiters := _LIMITER_BY_SEEKABILITY.get({})):
        limiters = {True: CapacityLimiter(count_usable_cores()), False: CapacityLimiter(1)}
        _LIMITER_BY_SEEKABILITY.set(limiters)
    return limiters[is_seekable]


async def fetch_frame(
    server_state: ServerState,
    summary: ServedSummary,
    seconds: float,
    longest_side: int,
    prefetch_seconds: Sequence[float],
) -> bytes:
    """Return the frame at `seconds` as JPEG, from the cache or by decoding it in a worker thread."""
    source = await to_thread.run_sync(server_state.get_proxy_source, summary)
    if jpeg := await to_thread.run_sync(server_state.proxy_service.get_cached_frame, source, seconds, longest_side):
        return jpeg
    # Prefetching keyframes up to twice this time keeps the total decoding for a page linear in the video's duration.
    if not (source.is_seekable or prefetch_seconds):
        prefetch_seconds = summary.keyframe_seconds[summary.keyframe_seconds < 2 * seconds + 10].tolist()
    return await to_thread.run_sync(
        server_state.proxy_service.get_frame,
        source,
        seconds,
        longest_side,
        prefetch_seconds,
        limiter=_get_limiter(is_seekable=source.is_seekable),
    )


async def fetch_waveform(
    server_state: ServerState, summary: ServedSummary, seconds: float, end_seconds: float | None, width: int
) -> bytes:
    """Return the waveform in the description of `summary` as JPEG. It needs no media file."""

    def render_stored_waveform() -> bytes:
        waveform = server_state.read_description(summary)[0].waveform
        if waveform is None:
            raise NotFoundError(f"{summary.file_name}: the description has no waveform")
        return render_waveform_jpeg(waveform, seconds, end_seconds, width)

    return await to_thread.run_sync(render_stored_waveform, limiter=_get_limiter(is_seekable=True))


def render_waveform_jpeg(waveform: Waveform, seconds: float, end_seconds: float | None, width: int) -> bytes:
    """Render the waveform from `seconds` to `end_seconds`, or around `seconds` if that is not a range."""
    span = get_window_span(seconds)
    if end_seconds is not None and end_seconds > seconds:
        span = Span(Fraction(str(seconds)), Fraction(str(end_seconds)))
    return encode_jpeg(render_waveform(waveform, span, width))


def render_placeholder_jpeg(server_state: ServerState, summary: ServedSummary, seconds: float) -> bytes | None:
    """Render a placeholder from the ColorLayout of the keyframe nearest to `seconds`, or return None."""
    (layout,) = server_state.run_with_catalog(lambda catalog: summary.read_nearest_color_layouts(catalog, [seconds]))
    return encode_jpeg(render_placeholder(layout, summary.row.media)) if layout else None
