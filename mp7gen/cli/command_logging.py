"""The options `--verbose` and `--log-file`, and the log handlers that they install while a command runs."""

import faulthandler
import logging
import os
import shlex
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperCommand

from mp7gen.cli.option_rules import check_option_rules
from mp7gen.cli.terminal import print_error
from mp7gen.common.log_support import REDACTED, format_unexpected_error, log_duration, redact_secrets
from mp7gen.errors import Mp7genError, OptionError, UnreadVideosWarning
from mp7gen.filesystem.output_guard import OutputType, check_update_target
from mp7gen.filesystem.paths import format_path, resolve_symlinks, translate_os_errors
from mp7gen.version import __version__

logger = logging.getLogger(__name__)

_LOG_FORMAT = "%(asctime)s.%(msecs)03d %(levelname)s %(process)d %(name)s: %(message)s"
_LOG_OUTPUT = OutputType("an mp7gen log")
_LOG_SIGNATURE_PATTERN = rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} [A-Z]+ \d+ [\w.]+: "
_LOGGED_DISTRIBUTIONS = (
    *("av", "numpy", "opencv-python-headless", "lxml", "faiss-cpu"),
    *("onnxruntime", "fastapi", "uvicorn", "distributed"),
)

VerboseOption = Annotated[bool, typer.Option("--verbose", description="Log each step to standard error.")]
LogFileOption = Annotated[
    Path | None,
    typer.Option(
        "--log-file", metavar="PATH", description="Append the log to this file.", readable=False, show_default=False
    ),
]


def _declare_logging_options(verbose: VerboseOption = False, log_file: LogFileOption = None) -> None:
    """Never called: Typer builds the options of `LoggedCommand` from this signature."""


class LoggedCommand(TyperCommand):
    """A command that accepts the logging options, before or after its name, and reports a bug in one line."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        options_app = typer.Typer(add_completion=False)
        options_app.command()(_declare_logging_options)
        self.params += typer.main.get_command(options_app).params

    def invoke(self, ctx: Any) -> Any:
        global_options = ctx.parent.params
        verbose = ctx.params.pop("verbose") or global_options["verbose"]
        log_file = ctx.params.pop("log_file") or global_options["log_file"]
        with configure_logging(verbose=verbose, log_file=log_file and Path(log_file)):
            try:
                with log_duration(logger, "command %s", self.name):
                    check_option_rules(self.name or "", ctx)
                    return super().invoke(ctx)
            except (Mp7genError, OSError) as error:
                logger.exception("%s", error)
                raise
            except typer.TyperException, typer.Exit, typer.Abort:
                raise
            except Exception as error:
                logger.exception("unexpected %s", type(error).__name__)
                raise Mp7genError(format_unexpected_error(error)) from error


class LogFormatter(logging.Formatter):
    """Format a record as one line and an indented traceback, so that no file name can imitate another record."""

    def __init__(self) -> None:
        super().__init__(_LOG_FORMAT, "%Y-%m-%d %H:%M:%S")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return _escape_unprintable(super().formatMessage(record).rstrip("\n"))

    def format(self, record: logging.LogRecord) -> str:
        return redact_secrets("\n    ".join(map(_escape_unprintable, super().format(record).split("\n"))))


def _escape_unprintable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


class _StderrHandler(logging.Handler):
    """Write to the current `sys.stderr`, which a progress bar replaces in order to print lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A closed pipe must not stop the command.
            sys.stderr.write(f"{self.format(record)}\n")


class _LogFileHandler(logging.Handler):
    """Append to an open file. A write error, such as a full disk, is reported once and does not stop the command."""

    def __init__(self, file: TextIO) -> None:
        super().__init__()
        self._file, self._has_failed = file, False

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._file.write(f"{self.format(record)}\n")
            self._file.flush()
        except OSError as error:
            if not self._has_failed:
                print_error(f"{format_path(self._file.name)}: cannot write the log: {error.strerror}")
            self._has_failed = True


@contextmanager
def _open_log_file(path: Path) -> Iterator[TextIO]:
    """Open `path` for appending. Raises `OptionError` if it may be a video, a description or other data."""
    invalid_path_error = OptionError(
        f"{format_path(path)}: --log-file must be a new file or an mp7gen log, "
        "and must not have a video, audio, image or XML extension"
    )
    try:
        check_update_target(path, _LOG_OUTPUT, _LOG_SIGNATURE_PATTERN)
        if path.is_symlink() and not path.exists():  # The file would be created under the target's name.
            check_update_target(resolve_symlinks(path), _LOG_OUTPUT, _LOG_SIGNATURE_PATTERN)
    except OptionError:
        raise invalid_path_error from None
    if path.is_block_device():
        raise invalid_path_error
    with translate_os_errors(path):
        file = path.open("a", encoding="utf-8", newline="\n")
    try:
        yield file
    finally:
        with suppress(OSError):  # `_LogFileHandler` has reported the failed write.
            file.close()


@contextmanager
def _print_unread_video_warnings() -> Iterator[None]:
    """Print each `UnreadVideosWarning` as a message for the user, and leave other warnings to the current handler."""
    show_other_warning = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], *arguments: Any) -> None:
        if category is UnreadVideosWarning:
            print_error(str(message))
        else:
            show_other_warning(message, category, *arguments)

    warnings.showwarning = show_warning  # type: ignore[assignment]
    try:
        yield
    finally:
        warnings.showwarning = show_other_warning


@contextmanager
def configure_logging(*, verbose: bool, log_file: Path | None) -> Iterator[None]:
    """Log to standard error if `verbose`, and to `log_file` if it is set. With neither, change nothing.

    The log gets all of mp7gen's records, other libraries' warnings, Python warnings and uncaught thread exceptions.
    """
    if not verbose and log_file is None:
        with _print_unread_video_warnings():
            yield
        return
    with ExitStack() as stack:
        file = stack.enter_context(_open_log_file(log_file)) if log_file else None
        handlers: list[logging.Handler] = [_StderrHandler()] if verbose else []
        if file:
            handlers.append(_LogFileHandler(file))
        root_logger, package_logger = logging.getLogger(), logging.getLogger("mp7gen")
        for handler in handlers:
            handler.setFormatter(LogFormatter())
            root_logger.addHandler(handler)
            stack.callback(root_logger.removeHandler, handler)
        stack.callback(package_logger.setLevel, package_logger.level)
        package_logger.setLevel(logging.DEBUG)
        logging.captureWarnings(True)
        stack.callback(logging.captureWarnings, False)
        stack.callback(setattr, threading, "excepthook", threading.excepthook)
        threading.excepthook = _log_thread_exception
        if not faulthandler.is_enabled():
            faulthandler.enable(file or 2)  # A crash in native code then writes the stack of each thread.
            stack.callback(faulthandler.disable)
        _log_environment()
        stack.enter_context(_print_unread_video_warnings())
        yield


def _log_thread_exception(details: threading.ExceptHookArgs) -> None:
    logger.error("uncaught exception in %s", details.thread, exc_info=details.exc_value)


def _log_environment() -> None:
    import platform
    from importlib import metadata

    logger.info(
        "mp7gen %s, Python %s, %s, %s usable cores",
        __version__,
        platform.python_version(),
        platform.platform(),
        os.process_cpu_count(),
    )
    library_versions = []
    for name in _LOGGED_DISTRIBUTIONS:
        with suppress(metadata.PackageNotFoundError):
            library_versions.append(f"{name} {metadata.version(name)}")
    logger.info("libraries: %s", ", ".join(library_versions))
    logger.info("arguments: %s", shlex.join(_redact_token_arguments(sys.argv[1:])))
    with suppress(OSError):  # The working directory may have been deleted.
        logger.info("working directory: %s", Path.cwd())


def _redact_token_arguments(arguments: list[str]) -> Iterator[str]:
    for previous_argument, argument in zip(["", *arguments], arguments, strict=False):
        if previous_argument == "--token":
            yield REDACTED
        else:
            yield f"--token={REDACTED}" if argument.startswith("--token=") else argument
