"""Thread helpers: the usable core count, a BLAS thread limit, a parallel `map`, and prefetching."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from queue import Queue, ShutDown
from threading import Event, Thread
from typing import Protocol

from threadpoolctl import threadpool_limits


class MapFunction(Protocol):
    """A function like the built-in `map`, which may run on several threads."""

    def __call__[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], /
    ) -> Iterator[Result]: ...


def count_usable_cores() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread within the context.

    The matrices here are small, so extra threads only spin: on a busy machine, `compare` did nine times the work with
    them.
    """
    with threadpool_limits(1, user_api="blas"):
        yield


@contextmanager
def open_thread_map(thread_count: int) -> Iterator[MapFunction]:
    """Yield a `map` function that processes up to `thread_count` items at once, and returns the results in order."""
    if thread_count == 1:
        yield map
        return
    executor = ThreadPoolExecutor(thread_count)
    try:
        yield partial(executor.map, buffersize=thread_count)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def prefetch_items[Item](items: Iterable[Item], max_buffered: int, stop_event: Event) -> Iterator[Iterator[Item]]:
    """Iterate `items` on a background thread, at most `max_buffered` ahead of the consumer, starting immediately.

    On exit, `stop_event` is set and the thread is joined. Chained stages share one `stop_event`, so that none stays
    blocked on the previous stage.
    """
    queue: Queue[list[Item] | BaseException] = Queue(max_buffered)

    def produce_items() -> None:
        try:
            for item in items:
                queue.put([item])
                if stop_event.is_set():
                    raise CancelledError
            queue.put([])
        except BaseException as error:
            with suppress(ShutDown):
                queue.put(error)

    def consume_items() -> Iterator[Item]:
        while message := queue.get():
            if isinstance(message, BaseException):
                raise message
            yield message[0]

    producer = Thread(target=produce_items, name="prefetch", daemon=True)
    producer.start()
    try:
        yield consume_items()
    finally:
        stop_event.set()
        queue.shutdown()
        producer.join()
