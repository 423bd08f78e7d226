"""Start a child Python process, and exchange pickled messages with it over pipes.

This uses `subprocess` directly. `multiprocessing` would re-import the caller's script in the child, and its pools
cannot survive the loss of one process.
"""

import faulthandler
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mp7gen.parallel.child_log import END_OF_OUTPUT_MARKER, ChildLog, ForwardingHandler

logger = logging.getLogger(__name__)

_ENTRY_POINT_TEMPLATE = (
    "import sys; sys.path[:] = sys.argv[1:]; from {0.__module__} import {0.__name__}; {0.__name__}()"
)
_DEFAULT_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise glibc returns each large array to the kernel, which must zero the pages again for the next one.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_STACK_DUMP_SECONDS = 0.2  # The time that a child gets to write its stack traces.


def can_start_python() -> bool:
    """Return whether `sys.executable` is a Python interpreter, as it is not in a frozen or embedding program."""
    return Path(sys.executable or "").name.lower().startswith("python")


class ChildProcess:
    """A child process that runs `main`, a module-level function that communicates through a `ParentConnection`."""

    def __init__(self, main: Callable[[], None]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-X", "faulthandler", "-c", _ENTRY_POINT_TEMPLATE.format(main), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_DEFAULT_ENVIRONMENT | os.environ,
        )
        assert self._process.stderr
        self.log = ChildLog(self._process.pid, self._process.stderr)
        self.messages: queue.SimpleQueue[Any] = queue.SimpleQueue()  # None marks the end of the child's output.
        threading.Thread(target=self._read_messages, name="child-messages", daemon=True).start()
        logger.debug("started process %d for %s", self._process.pid, main.__name__)

    def _read_messages(self) -> None:
        assert self._process.stdout
        try:
            with self._process.stdout as response_pipe, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    if isinstance(message := pickle.load(response_pipe), logging.LogRecord):
                        self.log.add_record(message)
                    else:
                        self.messages.put(message)
        finally:
            self.messages.put(None)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send_message(self, message: object) -> None:
        """Send `message` to the child. If the child is dead, this does not raise; `messages` ends with None instead."""
        assert self._process.stdin
        with suppress(OSError, ValueError):
            pickle.dump(message, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()

    def dump_stack_traces(self) -> None:
        """Make the child write the stack of each thread to its standard error. This does nothing on Windows."""
        if sys.platform != "win32":
            self._process.send_signal(signal.SIGUSR1)
            time.sleep(_STACK_DUMP_SECONDS)

    def stop_process(self) -> str:
        """Kill the process, and return a description of the signal or exit status that ended it."""
        assert self._process.stdin
        self._process.kill()
        with suppress(OSError, ValueError):
            self._process.stdin.close()
        return_code = -int(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):  # The process can be stuck in the kernel on an unresponsive mount.
            return_code = self._process.wait(5)
        return str(signal.strsignal(-return_code)) if return_code < 0 else f"exit status {return_code}"


class ParentConnection:
    """The child's end of the pipes to its parent. It takes over standard input and standard output.

    It sends all of mp7gen's log records to the parent, whose levels filter them. Python warnings and other libraries'
    records go to standard error, which the parent logs too.
    """

    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
        self._response_pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # A library that prints must not corrupt the response stream.
        # On Windows, loading a library inspects standard input, and blocks while another thread is reading it.
        self._request_pipe = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._send_lock = threading.Lock()
        package_logger = logging.getLogger("mp7gen")
        package_logger.setLevel(logging.DEBUG)
        package_logger.addHandler(ForwardingHandler(self.send_message))
        package_logger.propagate = False  # A library may add a root handler, which would repeat each record.
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1)

    def receive_message(self) -> Any:
        """Return the next message from the parent. Raises `EOFError` once the parent has exited."""
        return pickle.load(self._request_pipe)

    def send_message(self, message: object) -> None:
        """Send `message` to the parent. If the parent has exited, exit this process and abandon its work."""
        with self._send_lock:
            try:
                pickle.dump(message, self._response_pipe, pickle.HIGHEST_PROTOCOL)
                self._response_pipe.flush()
            except OSError:
                os._exit(0)

    def send_result(self, message: object) -> None:
        """Mark the end of a job's output and send `message`. The parent must then call `ChildLog.wait_for_output`."""
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            os.write(2, b"\n" + END_OF_OUTPUT_MARKER + b"\n")
        self.send_message(message)
