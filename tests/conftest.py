import pytest
from harness.remote import Remote


@pytest.fixture(scope="session")
def remote():
    with Remote() as worker:
        yield worker


@pytest.fixture
def lib(remote):
    """libtorchc in a process of its own, with a fresh context and an open scope."""
    remote.reset()
    return remote
