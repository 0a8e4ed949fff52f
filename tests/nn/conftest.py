import pytest


def pytest_collection_modifyitems(items):
    """Python's own warnings about the samples say nothing about torchc."""
    for item in items:
        if "nn" in item.path.parts[-2:]:
            item.add_marker(pytest.mark.filterwarnings("ignore"))
