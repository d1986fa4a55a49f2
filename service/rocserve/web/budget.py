"""The memory budget for requests in flight.

The budget must keep the container under its limit. From Kubernetes 1.28, with cgroup v2, running out of memory kills
every process in the container, not just one child.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

from rocserve.settings import Settings

MIB = 2**20
# The size of an idle worker, with its fork server and every library loaded.
WORKER_BYTES = 256 * MIB
# The part of WORKER_BYTES that the children take when they import polars and matplotlib.
LIBRARY_BYTES = 64 * MIB
# The remainder is headroom for socket buffers, and for what a child allocates between two checks of the watchdog.
USABLE_FRACTION = 0.7
MIN_BUDGET = 32 * MIB

# In cgroup v1, a limit on a group that the container cannot see, such as an ECS task's, shows only in `memory.stat`.
_LIMIT_FILES = {
    "memory.max": r"^(\d+)$",
    "memory.limit_in_bytes": r"^(\d+)$",
    "memory.stat": r"^hierarchical_memory_limit (\d+)$",
}


def worker_budget(settings: Settings, root: Path = Path("/")) -> int:
    """One worker's part of the budget, in bytes."""
    if settings.memory_budget_bytes:
        return settings.memory_budget_bytes // settings.workers
    machine = psutil.virtual_memory().total
    # Without a limit of its own, the service shares the machine with others.
    limit = min((limit for limit in _container_limits(root) if limit <= machine), default=machine // 2)
    return container_budget(limit // settings.workers)


def container_budget(limit: int) -> int:
    """The budget of a worker that, with its children, may take `limit` bytes."""
    return max(MIN_BUDGET, int((limit - WORKER_BYTES) * USABLE_FRACTION))


def _container_limits(root: Path) -> Iterator[int]:
    """The memory limits of this process's control group and of its ancestors, in cgroup v1 or v2."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers == "" or "memory" in controllers.split(","):
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                for name, pattern in _LIMIT_FILES.items():
                    file = root / "sys/fs/cgroup" / controllers / folder / name
                    if os.access(file, os.R_OK) and (limit := re.search(pattern, file.read_text(), re.MULTILINE)):
                        yield int(limit[1])
