"""Entry point that analyses a stream of frame messages, so that the analysis can run in any process."""

from array import array
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from mp7gen.analysis.audio_levels import AudioLevels
from mp7gen.analysis.content_analysis import ContentAnalysis, analyse_content
from mp7gen.analysis.features.frame_features import extract_features
from mp7gen.analysis.library_threads import limit_library_threads
from mp7gen.common.frames import FrameBatch
from mp7gen.fingerprint.fingerprinter import Fingerprinter
from mp7gen.model import Span
from mp7gen.parallel.threads import open_thread_map
from mp7gen.settings import Settings


class FrameBatchMessage(NamedTuple):
    """The next batch of frames. The last message has `batch` None, and is followed by the video's `AudioLevels`."""

    batch: FrameBatch | None
    # Timestamps that no earlier message contained. The final one in the stream is the end of the video.
    ticks: array[int]


def analyse_frame_stream(
    messages: Iterator[Any],
    on_shot_starts: Callable[[list[int], int], None],
    *,
    aspect_ratio: float,
    ticks_per_second: int,
    settings: Settings,
    thread_count: int,
) -> ContentAnalysis:
    """Analyse `messages`: a sequence of `FrameBatchMessage`, followed by one `AudioLevels`.

    `on_shot_starts` is called as in `analyse_content`.
    """
    fingerprinter, ticks = Fingerprinter(), array("q")

    def iter_batches() -> Iterator[FrameBatch]:
        for batch, new_ticks in messages:
            ticks.extend(new_ticks)
            if batch is None:
                return
            # The fingerprint uses every frame, including those that frame selection drops.
            fingerprinter.add_frames(batch.seconds, batch.luma)
            yield batch

    def receive_audio_levels() -> AudioLevels:
        # The parent process requires the message iterator to be exhausted.
        remaining_messages: list[AudioLevels] = list(messages)
        return remaining_messages[0]

    def get_span(first: int, end: int) -> Span:
        return Span(Fraction(ticks[first], ticks_per_second), Fraction(ticks[end], ticks_per_second))

    with limit_library_threads(), open_thread_map(thread_count) as map_function:
        feature_batches = extract_features(iter_batches(), aspect_ratio, map_function)
        return analyse_content(
            feature_batches,
            fingerprinter,
            receive_audio_levels,
            aspect_ratio=aspect_ratio,
            get_span=get_span,
            settings=settings,
            on_shot_starts=on_shot_starts,
            map_function=map_function,
        )
