"""Settings of Python's and the C library's memory, for web processes that are small and quick."""

import ctypes
import gc
import platform

_M_ARENA_MAX = -8  # see mallopt(3)


def tune() -> None:
    """Call once everything is imported, and before any thread is started."""
    gc.collect()
    gc.freeze()  # or the collector would walk all that again and again
    # At the usual 700 new objects, a burst of requests is walked many times while it is served.
    # What outlives a collection is looked at again soon, so that a large page's rows do not linger.
    gc.set_threshold(10_000, 1, 1)
    if platform.libc_ver()[0] == "glibc":
        # A heap for each thread gains nothing under the GIL, and each keeps its largest size.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
