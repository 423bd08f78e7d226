"""Bring a child process's log records and standard error into the parent's log.

The parent's reader threads only append to a bounded buffer, and never call a log handler. So the child's pipes are
always drained, even while a handler is blocked or nobody collects the records.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import IO

logger = logging.getLogger(__name__)

MAX_BUFFERED_RECORDS = 2000
# The child writes this line to standard error before each result, so that output is attributed to the right job.
END_OF_OUTPUT_MARKER = b"\0end of output\0"
_MAX_LINE_BYTES = 4096
_END_OF_OUTPUT_TIMEOUT_SECONDS = 2

RecordSink = Callable[[logging.LogRecord], None]


def emit_record(record: logging.LogRecord) -> None:
    """Pass a record from another process to this process's logger of the same name, if its level is enabled."""
    record_logger = logging.getLogger(record.name)
    if record_logger.isEnabledFor(record.levelno):
        record_logger.handle(record)


class ForwardingHandler(logging.Handler):
    """The child's handler, which passes a picklable copy of each record to `send_record`."""

    def __init__(self, send_record: RecordSink) -> None:
        super().__init__()
        self._send_record = send_record

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self.format(record)  # This sets `message` and `exc_text`.
            self._send_record(
                logging.makeLogRecord(vars(record) | {"msg": record.message, "args": (), "exc_info": None})
            )
        except Exception:
            self.handleError(record)


class ChildLog:
    """The parent's buffer of one child's records. When it is full, the oldest are dropped: a crash dump comes last."""

    def __init__(self, process_id: int, stderr_pipe: IO[bytes]) -> None:
        self._process_id = process_id
        self._records: deque[logging.LogRecord] = deque(maxlen=MAX_BUFFERED_RECORDS)
        self._dropped_count = 0
        self._lock = threading.Lock()
        self._end_of_output = threading.Semaphore(0)  # Released for each marker, and when the pipe closes.
        threading.Thread(target=self._read_stderr, args=(stderr_pipe,), name="child-stderr", daemon=True).start()

    def _read_stderr(self, stderr_pipe: IO[bytes]) -> None:
        with stderr_pipe:
            for line in iter(partial(stderr_pipe.readline, _MAX_LINE_BYTES), b""):
                if line.rstrip() == END_OF_OUTPUT_MARKER:
                    self._end_of_output.release()
                elif text := line.decode(errors="backslashreplace").rstrip():
                    self.add_message(logging.WARNING, f"stderr: {text}")
        self._end_of_output.release()

    def add_record(self, record: logging.LogRecord) -> None:
        with self._lock:
            self._dropped_count += len(self._records) == MAX_BUFFERED_RECORDS
            self._records.append(record)

    def add_message(self, level: int, message: str) -> None:
        """Add a record about the child, with the child's process ID."""
        self.add_record(self._make_record(level, message))

    def _make_record(self, level: int, message: str) -> logging.LogRecord:
        record = logger.makeRecord(logger.name, level, __file__, 0, message, (), None)
        record.process = self._process_id
        return record

    def wait_for_output(self) -> None:
        """Wait until standard error has been read up to the next `END_OF_OUTPUT_MARKER`, or to its end."""
        self._end_of_output.acquire(timeout=_END_OF_OUTPUT_TIMEOUT_SECONDS)

    def flush_records(self, display_path: str, sink: RecordSink = emit_record) -> None:
        """Pass the buffered records to `sink`, with `display_path`, the file being processed, before each message."""
        with self._lock:
            records = list(self._records)
            if self._dropped_count:
                records.insert(0, self._make_record(logging.WARNING, f"{self._dropped_count} log lines were dropped"))
            self._records.clear()
            self._dropped_count = 0
        for record in records:
            if not hasattr(record, "input_path"):  # A record from a worker's own child is already tagged.
                record.input_path = display_path
                record.msg = f"[{display_path}] {record.msg}"
            sink(record)
