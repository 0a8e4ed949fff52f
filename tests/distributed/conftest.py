import pytest
from harness.ranks import join
from harness.remote import Remote


@pytest.fixture(scope="module")
def ranks():
    with Remote(OMP_NUM_THREADS="1") as first, Remote(OMP_NUM_THREADS="1") as second:
        yield (first, second), join((first, second))
