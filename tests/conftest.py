import pytest
from hypothesis import settings

from tests.server import running_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--system", action="store_true", help="also run the tests that need more than Python")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--system"):
        for item in items:
            if mark := item.get_closest_marker("system"):
                item.add_marker(pytest.mark.skip(reason=f"needs {mark.args[0]}; `make test-all` runs it"))


@pytest.fixture(scope="session")
def server():
    """A real server with the default settings."""
    with running_server() as running:
        yield running
