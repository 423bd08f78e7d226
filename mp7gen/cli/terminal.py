"""Exit statuses, messages, progress bars and result output, shared by all commands."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.filesystem.paths import IS_WINDOWS, format_path, translate_os_errors

_MAX_FILES_WITHOUT_PROGRESS_BAR = 10


class ExitStatus(IntEnum):
    """The process's exit status."""

    SUCCESS = 0
    # The command ran, and the result is negative: no hits, no match, or an invalid file.
    NEGATIVE_RESULT = 1
    FAILED = 2
    # A result was produced, but part of the input could not be processed.
    PARTIAL = 3
    INTERRUPTED = 130


def configure_utf8_output() -> None:
    """Make standard output and error write UTF-8. On Windows, a pipe or a file would get a legacy code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def print_error(message: str) -> None:
    """Print an error or a warning to standard error, with unprintable characters escaped."""
    print(f"mp7gen: {format_path(message)}", file=sys.stderr)


def print_bytes(data: bytes) -> None:
    """Write `data` to standard output and flush it."""
    with translate_os_errors("standard output"):
        try:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        except OSError as error:
            if IS_WINDOWS and error.errno == errno.EINVAL:  # Windows reports a closed pipe as EINVAL.
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise


@contextmanager
def show_progress_bar(label: str, speed_format: str) -> Iterator[ProgressCallback]:
    """Yield a callback of (completed, total) that draws a bar if standard error is a terminal.

    `speed_format` formats the amount completed per second.
    """
    if not sys.stderr.isatty():
        yield lambda completed, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
    from rich.progress import Progress as Bar

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    speed_columns = TextColumn("{task.fields[speed]}"), TimeRemainingColumn()
    with Bar(*columns, *speed_columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None, speed="")

        def update_progress(completed: float, total: float | None) -> None:
            bar.update(task, completed=completed, total=total, speed=speed_format.format(bar.tasks[0].speed or 0))

        yield update_progress


@contextmanager
def show_catalog_progress() -> Iterator[ProgressCallback]:
    """Yield a progress callback for catalog updates. It opens a bar only if many files must be read."""
    open_bars: list[ProgressCallback] = []

    def update_progress(completed: float, total: float | None) -> None:
        if not open_bars and (total or 0) > _MAX_FILES_WITHOUT_PROGRESS_BAR:
            open_bars.append(stack.enter_context(show_progress_bar("Cataloguing", "{:.1f} files/s")))
        if open_bars:
            open_bars[0](completed, total)
        if completed == total:  # Remove the bar before the results are printed.
            stack.close()
            open_bars.clear()

    with ExitStack() as stack:
        yield update_progress
