"""Let concurrent requests share one check that a store's files match its catalog, which costs a `stat` call per file.

A request accepts only a check that started after the request did, so it sees every change that was made before it.
"""

import os
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from mp7gen.store import store_paths

type InaccessibleFiles = list[tuple[str, str]]  # (name, error suffix)
type FileListing = Iterable[tuple[str, os.stat_result | OSError]]  # As `iter_description_files` yields it.
type ListFiles = Callable[[Path], FileListing]


class _PassedCheck(NamedTuple):
    key: Hashable
    start_ns: int
    inaccessible_files: InaccessibleFiles


class _Request(NamedTuple):
    start_ns: int
    list_files: ListFiles | None


_request: ContextVar[_Request | None] = ContextVar("request", default=None)
_latest_check: _PassedCheck | None = None
_check_lock = Lock()


@contextmanager
def share_store_checks(list_files: ListFiles | None = None) -> Iterator[None]:
    """Mark a request that writes no description, so that the catalogs that it opens may reuse a check.

    `list_files` replaces `iter_description_files` in its checks.
    """
    with _request.set(_Request(time.perf_counter_ns(), list_files)):
        yield


def list_store_files(store: Path) -> FileListing:
    request = _request.get()
    return ((request and request.list_files) or store_paths.iter_description_files)(store)


def run_shared_check(get_key: Callable[[], Hashable], check: Callable[[], InaccessibleFiles]) -> InaccessibleFiles:
    """Return the result of `check`, or of a recent enough check after which `get_key` returned the same as now.

    `check` also updates the catalog, so after an edit only one request waits for the store's lock.
    """
    global _latest_check
    if (request := _request.get()) is None:
        return check()
    if not _is_reusable(latest_check := _latest_check, get_key(), request.start_ns):
        with _check_lock:
            if not _is_reusable(latest_check := _latest_check, get_key(), request.start_ns):
                start_ns, inaccessible_files = time.perf_counter_ns(), check()
                latest_check = _latest_check = _PassedCheck(get_key(), start_ns, inaccessible_files)
    assert latest_check is not None
    return latest_check.inaccessible_files


def _is_reusable(check: _PassedCheck | None, key: Hashable, request_start_ns: int) -> bool:
    return check is not None and check.key == key and check.start_ns > request_start_ns
