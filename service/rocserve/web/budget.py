"""How much memory the requests in flight may take."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from rocserve.settings import Settings

MIB = 2**20
# A worker at rest, with every library loaded.
WORKER_BYTES = 256 * MIB
# The rest is for what the allocators keep, and for estimates that run low.
USABLE_SHARE = 0.7
SMALLEST_BUDGET = 32 * MIB


def worker_budget(settings: Settings, root: Path = Path("/")) -> int:
    """One worker's part of the budget, in bytes."""
    if settings.memory_budget_bytes:
        return settings.memory_budget_bytes // settings.workers
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # Without a limit of its own, the service shares the machine with others.
    limit = min((limit for limit in _container_limits(root) if limit <= machine), default=machine // 2)
    return max(SMALLEST_BUDGET, int((limit / settings.workers - WORKER_BYTES) * USABLE_SHARE))


def _container_limits(root: Path) -> Iterator[int]:
    """The memory limits of this process's control group and of those above it, in version 1 or 2."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                file = root / "sys/fs/cgroup" / controllers / folder / name
                if os.access(file, os.R_OK) and (limit := file.read_text().strip()).isdigit():
                    yield int(limit)
