"""Sets up the interpreter and the C allocator for a process that serves large bodies."""

import asyncio
import ctypes
import gc
import platform
import sys
from collections.abc import Callable

# The parameters of glibc's mallopt(3).
M_TRIM_THRESHOLD = -1
M_MMAP_MAX = -4
M_ARENA_MAX = -8

IDLE_SECONDS = 5

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_new_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_char_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)


def tune_process() -> None:
    # The event loop gives up the interpreter lock many times per request, and waits this long each time to get it back.
    sys.setswitchinterval(0.0005)
    # Collections need not walk the libraries' own objects.
    gc.freeze()
    if _glibc:
        # One heap that keeps what is freed: faulting fresh pages in costs more than filling them.
        _glibc.mallopt(M_ARENA_MAX, 1)
        _glibc.mallopt(M_MMAP_MAX, 0)
        _glibc.mallopt(M_TRIM_THRESHOLD, -1)


def empty_bytes(length: int) -> bytes:
    """As `numpy.empty`, to be written all over. Zeroing a body's buffer takes nearly as long as receiving it."""
    empty: bytes = _new_bytes(None, length)
    return empty


async def return_memory_when_idle(count_busy_spells: Callable[[], int]) -> None:
    """Hand the kept memory back to the system once the count has stopped rising."""
    seen = returned_at = 0
    while _glibc:
        await asyncio.sleep(IDLE_SECONDS)
        previous, seen = seen, count_busy_spells()
        if previous == seen != returned_at:
            returned_at = seen
            await asyncio.to_thread(_glibc.malloc_trim, 0)
