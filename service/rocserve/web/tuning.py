"""Sets up the interpreter and the C allocator for a process that handles large bodies."""

import ctypes
import gc
import os
import platform

# The parameters of glibc's mallopt(3).
M_TRIM_THRESHOLD = -1
M_MMAP_MAX = -4
M_ARENA_MAX = -8

IDLE_SECONDS = 5

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_process() -> None:
    # Garbage collection need not traverse the libraries' own objects.
    gc.freeze()
    # polars reads this on import. By default its allocator releases freed pages after half a second.
    os.environ["_RJEM_MALLOC_CONF"] = f"dirty_decay_ms:{IDLE_SECONDS * 1000}"
    if _glibc:
        # Use one heap that keeps freed memory, because page faults cost more than filling the pages does.
        _glibc.mallopt(M_ARENA_MAX, 1)
        _glibc.mallopt(M_MMAP_MAX, 0)
        _glibc.mallopt(M_TRIM_THRESHOLD, -1)


def return_memory() -> None:
    """Returns the allocator's unused memory to the operating system."""
    if _glibc:
        _glibc.malloc_trim(0)
