import pytest


@pytest.fixture
def path(tmp_path):
    """A name that says nothing of the format."""
    return tmp_path / "file"


@pytest.fixture
def load(lib, path):
    """Loads bytes by way of a file."""

    def load_file(data, **options):
        path.write_bytes(data)
        return lib.io_load(str(path), **options)

    return load_file
