from contextlib import contextmanager

import pytest

from harness.data import TorchcError


@contextmanager
def fails(kind, match=None):
    """The block must raise torchc's error of that kind, with a message that matches."""
    with pytest.raises(TorchcError, match=match) as caught:
        yield caught
    assert caught.value.kind == kind, caught.value.message
