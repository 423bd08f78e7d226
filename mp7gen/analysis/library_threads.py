"""Limit the thread pools of BLAS and OpenCV during analysis."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from mp7gen.parallel.threads import limit_blas_threads


@contextmanager
def limit_library_threads() -> Iterator[None]:
    """Limit BLAS and OpenCV to one thread each for the duration of the context.

    The arrays are small, so more threads would only busy-wait on the cores that decoding needs.
    """
    previous_thread_count = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with limit_blas_threads():
            yield
    finally:
        cv2.setNumThreads(previous_thread_count)
