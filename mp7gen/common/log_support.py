"""What modules need besides their `logging.getLogger(__name__)`: timings, secret redaction and the text for a bug.

The command line's handlers are in `mp7gen.cli.command_logging`. Log nothing per frame.
"""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

REDACTED = "[redacted]"
RERUN_HINT = "rerun with --verbose or --log-file for the traceback"

_secret_patterns: set[str] = set()


@contextmanager
def log_duration(logger: logging.Logger, message: str, *arguments: object) -> Iterator[None]:
    """Log `message % arguments` when the context starts, and again with the elapsed time when it ends or raises."""
    logger.debug(f"{message}: started", *arguments)
    start_time = time.perf_counter()
    try:
        yield
    except SystemExit as exit_request:  # A command sets its exit status this way, even on success.
        elapsed_seconds = time.perf_counter() - start_time
        logger.info(
            f"{message}: finished in %.3f s with exit status %s", *arguments, elapsed_seconds, exit_request.code
        )
        raise
    except BaseException as error:
        elapsed_seconds = time.perf_counter() - start_time
        logger.info(f"{message}: ended by %s after %.3f s", *arguments, type(error).__name__, elapsed_seconds)
        raise
    logger.info(f"{message}: finished in %.3f s", *arguments, time.perf_counter() - start_time)


def register_secret(secret: str) -> None:
    """Make `redact_secrets` remove `secret`, for the rest of the process.

    URL encoding, URL decoding and the normalisation of an option's value all change its punctuation or its case.
    """
    if secret:
        _secret_patterns.add("".join(character if character.isalnum() else r"(?:%..|[\W_])" for character in secret))


def redact_secrets(text: str) -> str:
    for pattern in tuple(_secret_patterns):
        text = re.sub(pattern, REDACTED, text, flags=re.IGNORECASE)
    return text


def format_unexpected_error(error: Exception) -> str:
    """Return the message that the user sees for a bug. The caller logs the traceback."""
    return f"unexpected {type(error).__name__}: {error}; {RERUN_HINT}"
