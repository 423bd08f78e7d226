"""Start and stop the subprocess that analyses a long video.

This module imports no heavy library, so that the subprocess can be started before the parent imports them.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mp7gen.parallel.child_process import can_start_python
from mp7gen.parallel.stream_consumer import ConsumerProcess
from mp7gen.parallel.threads import count_usable_cores

logger = logging.getLogger(__name__)

_ANALYSIS_MODULE = "mp7gen.analysis.frame_stream"
_MIN_PRESTART_FILE_BYTES = 2_000_000  # About half a minute of web video.
_prestarted_process: ContextVar[ConsumerProcess | None] = ContextVar("prestarted_process", default=None)


def _start_process() -> ConsumerProcess | None:
    """Start the analysis subprocess, or return None if the system cannot start one."""
    try:
        return ConsumerProcess(_ANALYSIS_MODULE) if can_start_python() else None
    except OSError as error:
        logger.warning("cannot start the analysis process; analysing in this process: %s", error)
        return None


@contextmanager
def prestart_analysis_process(video_path: Path) -> Iterator[None]:
    """Start the analysis subprocess early if `video_path` is a large file and more than one core is usable.

    Call this before importing NumPy: the subprocess then does its own imports concurrently, on an otherwise idle core.
    """
    is_large_file = os.path.isfile(video_path) and video_path.stat().st_size > _MIN_PRESTART_FILE_BYTES  # noqa: PTH113
    with open_analysis_process(should_start=is_large_file and count_usable_cores() > 1) as consumer:
        _prestarted_process.set(consumer)
        try:
            yield
        finally:
            _prestarted_process.set(None)


@contextmanager
def open_analysis_process(*, should_start: bool) -> Iterator[ConsumerProcess | None]:
    """Yield the prestarted subprocess, else a new one if `should_start`, else None. Stop it on exit."""
    consumer = _prestarted_process.get() or (_start_process() if should_start else None)
    _prestarted_process.set(None)
    try:
        yield consumer
    finally:
        if consumer:
            consumer.stop_process()
