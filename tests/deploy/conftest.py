import pytest

from tests.deploy.gateway import running_gateway, running_replica


@pytest.fixture(scope="session")
def replicas():
    with running_replica() as first, running_replica() as second:
        yield first, second


@pytest.fixture
def ports(replicas):
    return [replica.address[1] for replica in replicas]


@pytest.fixture
def gateway(ports, tmp_path):
    """A new nginx for each test, so that no test uses up another's rate."""
    with running_gateway(tmp_path, ports) as running:
        yield running
