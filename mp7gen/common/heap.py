"""Return freed memory to the operating system."""

import ctypes
import sys

# Only glibc has this function, and its allocator is the one that keeps the free pages inside a fragmented heap.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_free_pages() -> None:
    if _malloc_trim:
        _malloc_trim(ctypes.c_size_t(0))
