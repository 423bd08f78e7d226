"""Decode an open video and pass its frames to the analysis, which runs in a subprocess if the video is long."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from mp7gen.analysis.audio_levels import AudioLevels
from mp7gen.analysis.library_threads import limit_library_threads
from mp7gen.analysis.process import open_analysis_process
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import VideoError
from mp7gen.parallel.stream_consumer import ProcessDiedError
from mp7gen.settings import Settings
from mp7gen.video.streams.audio_reader import AudioReader
from mp7gen.video.video_reader import VideoReader

if TYPE_CHECKING:
    from mp7gen.analysis.content_analysis import ContentAnalysis

# In the same process as the analysis, decoder threads wait for the GIL after every frame. At 360p that costs a fifth of
# the time, which from this frame count exceeds the time to start a subprocess.
MIN_FRAMES_FOR_SUBPROCESS = 1000
# The analysis is at most a third of the work, and more threads than this would only contend for the GIL.
CORES_PER_ANALYSIS_THREAD, MAX_ANALYSIS_THREADS = 2, 6


def analyse_video(
    video: VideoReader,
    audio_reader: AudioReader,
    levels: AudioLevels,
    settings: Settings,
    progress: ProgressCallback | None,
    on_shot_starts: Callable[[list[float], float], None],
) -> ContentAnalysis:
    """Decode `video` once and return its analysis. `levels` must be a listener of `audio_reader`, which this flushes.

    `on_shot_starts` is called periodically with the start times of newly detected shots, and the time up to which all
    shot starts have been reported, in seconds.
    """
    with open_analysis_process(should_start=_should_use_subprocess(video)) as consumer, limit_library_threads():
        timeline = video.timeline
        batches = video.decode_batches()
        # Imported while the first frames decode.
        from mp7gen.analysis.frame_stream import FrameBatchMessage, analyse_frame_stream

        first_batch = next(batches)  # `video.aspect` is final only after the first batch.

        def iter_messages() -> Iterator[FrameBatchMessage | AudioLevels]:
            sent_tick_count = 0
            for batch in chain([first_batch], batches):
                if progress:
                    progress(float(batch.seconds[-1]), video.declared_end)
                yield FrameBatchMessage(batch, ticks := timeline.ticks[sent_tick_count:])
                sent_tick_count += len(ticks)
            (ticks := timeline.ticks[sent_tick_count:]).append(timeline.end_tick)
            yield FrameBatchMessage(None, ticks)
            audio_reader.flush()
            yield levels

        def report_shot_starts(start_frames: list[int], last_frame: int) -> None:
            on_shot_starts([*map(timeline.get_frame_seconds, start_frames)], timeline.get_frame_seconds(last_frame))

        run_analysis = partial(
            analyse_frame_stream,
            aspect_ratio=float(video.aspect),
            ticks_per_second=timeline.ticks_per_second,
            settings=settings,
            thread_count=min(max(video.threads // CORES_PER_ANALYSIS_THREAD, 1), MAX_ANALYSIS_THREADS),
        )
        if consumer is None:
            return run_analysis(iter_messages(), report_shot_starts)
        try:
            return consumer.call_function(run_analysis, iter_messages(), report_shot_starts, video.file.display_path)
        except ProcessDiedError as error:
            raise VideoError(f"{video.file.display_path}: the analysis subprocess died ({error})") from None


def _should_use_subprocess(video: VideoReader) -> bool:
    min_seconds = MIN_FRAMES_FOR_SUBPROCESS * video.timeline.compute_median_interval()
    is_long = video.declared_end is None or video.declared_end > min_seconds
    return is_long and video.threads > 1
