import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from rocserve.core import threads
from tests.server import shared_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--system", action="store_true", help="also run the tests that need more than Python")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--system"):
        for item in items:
            if mark := item.get_closest_marker("system"):
                item.add_marker(pytest.mark.skip(reason=f"needs {mark.args[0]}; `make test-all` runs it"))


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Each core has a worker of its own, so a library's threads would only spin on the others'."""
    with threadpool_limits(1):
        yield


@pytest.fixture(params=[False, True], ids=["one core", "two cores"])
def one_core_or_two(request, monkeypatch):
    """With two, even a few rows are shared with a thread."""
    monkeypatch.setattr(threads, "_HAS_SECOND_CORE", request.param)
    monkeypatch.setattr(threads, "FEWEST_NUMBERS", 0)


@pytest.fixture(scope="session")
def server():
    """A real server with the default settings."""
    return shared_server()
