import psutil
import pytest

from rocserve.settings import Settings
from rocserve.web.budget import worker_budget

MIB = 2**20
GIB = str(2**30)
NO_LIMIT = str(2**63 - 4096)


def machine(root, membership, files):
    for name, text in {
        "proc/self/cgroup": membership,
        **{f"sys/fs/cgroup/{name}": files[name] for name in files},
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": GIB}),
        ("0::/pod/app", {"pod/memory.max": GIB, "pod/app/memory.max": "max"}),
        ("0::/pod/app", {"pod/memory.max": 2**31, "pod/app/memory.max": GIB}),
        ("5:cpu:/docker/1\n4:memory:/docker/1\n0::/", {"memory/memory.limit_in_bytes": GIB}),
        ("4:memory:/app", {"memory/memory.limit_in_bytes": NO_LIMIT, "memory/app/memory.limit_in_bytes": GIB}),
        # An ECS task: its limit is on a group above the container's, which the container cannot see.
        (
            "4:memory:/ecs/task/app",
            {
                "memory/memory.limit_in_bytes": NO_LIMIT,
                "memory/memory.stat": f"rss 4096\nhierarchical_memory_limit {GIB}\nhierarchical_memsw_limit {NO_LIMIT}",
            },
        ),
    ],
)
def test_the_budget_follows_the_container(tmp_path, membership, files):
    root = machine(tmp_path, membership, files)
    assert worker_budget(Settings(), root) == pytest.approx(0.7 * (1024 - 256) * MIB)
    assert worker_budget(Settings(workers=2), root) == pytest.approx(0.7 * (512 - 256) * MIB)


def test_without_a_limit_it_starts_from_half_the_machine(tmp_path):
    expected = pytest.approx(0.7 * (psutil.virtual_memory().total / 2 - 256 * MIB))
    assert worker_budget(Settings(), tmp_path) == expected
    assert (
        worker_budget(Settings(), machine(tmp_path, "4:memory:/", {"memory/memory.limit_in_bytes": NO_LIMIT}))
        == expected
    )


def test_a_tiny_container_still_serves_small_requests(tmp_path):
    assert worker_budget(Settings(), machine(tmp_path, "0::/", {"memory.max": 200 * MIB})) == 32 * MIB


def test_a_budget_that_is_set_is_divided_among_the_workers():
    assert worker_budget(Settings(memory_budget_bytes=900 * MIB, workers=3)) == 300 * MIB
