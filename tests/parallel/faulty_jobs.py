"""Functions that log, warn, fail and crash in a real child process, which imports them from this module."""

import faulthandler
import logging
import os
import time
import warnings
from pathlib import Path

from mp7gen.parallel.stream_consumer import ConsumerProcess

logger = logging.getLogger("mp7gen.example")


def write_diagnostics(path, progress):
    logger.debug("100%% of %s", "a debug record")
    warnings.warn("a Python warning", stacklevel=1)
    print("a print call")
    os.write(2, b"native output \xff without a newline")
    return "result"


def raise_key_error(path, *arguments):
    return {}["missing"]


def crash_process(*arguments):
    faulthandler._sigsegv()


def sleep_forever(path, progress):
    progress(0, 1)
    while True:
        logger.debug("still sleeping")
        time.sleep(0.1)


def flood_log(path, progress):
    """Write far more than a pipe holds, and then create the file `path`."""
    for index in range(5000):
        logger.debug("record %d", index)
        os.write(2, b"x" * 200 + b"\n")
    os.write(2, b"last line\n")
    Path(path).touch()


def log_item_count(items, listener):
    logger.info("consumed %d items", len(list(items)))
    os.write(2, b"native output\n")


def run_consumer(path, progress):
    consumer = ConsumerProcess(__name__)
    try:
        consumer.call_function(log_item_count, range(3), print, "inner.mp4")
    finally:
        consumer.stop_process()
