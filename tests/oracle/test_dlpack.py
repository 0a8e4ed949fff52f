"""DLPack both ways, with NumPy as the other side."""

import ctypes
import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest
from harness.binding import Binding
from harness.data import Dense, Handle, TorchcError, worker_environment

NAME, USED = b"dltensor_versioned", b"used_dltensor_versioned"
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object


def imported(lib, array):
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
    pointer = python.PyCapsule_GetPointer(capsule, NAME)
    python.PyCapsule_SetName(capsule, USED)
    return Handle("Tensor", lib.call("tensor_from_dlpack", pointer))


def import_shares_memory_until_released(lib):
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    tensor = imported(lib, array[:, 1:])
    lib.call("neg_", tensor)
    assert array.tolist() == [[0, -1, -2], [3, -4, -5]]
    base = weakref.ref(array.base)
    del array
    assert base() is not None
    lib.call("release", tensor)
    assert base() is None


def read_only_memory_is_copied(lib):
    array = np.ones(2)
    array.flags.writeable = False
    assert lib.call("tensor_to_value", lib.call("neg_", imported(lib, array))) == [-1, -1]
    assert array.tolist() == [1, 1]


def a_failed_import_calls_the_deleter(lib):
    array = np.ones(3)
    with pytest.raises(TorchcError, match="negative size or stride"):
        imported(lib, array[::-1])
    base = weakref.ref(array)
    del array
    gc.collect()
    assert base() is None


def export_outlives_its_handle(lib):
    lib.reset()
    before = lib.call("live_bytes")
    tensor = lib.handle(Dense(bytes(range(6)), "int8", (2, 3)))
    view = lib.call("t", tensor)
    pointer = ctypes.c_void_p(lib.call("tensor_to_dlpack", view))

    class Exporter:
        def __dlpack__(self, **_):
            return python.PyCapsule_New(pointer, NAME, None)

    array = np.from_dlpack(Exporter())
    lib.reset()
    assert array.tolist() == [[0, 3], [1, 4], [2, 5]]
    del array
    gc.collect()
    assert lib.call("live_bytes") == before


def test_dlpack_with_numpy():
    # In a process of its own, so that this one's PyTorch keeps its stock kernels.
    subprocess.run(
        [sys.executable, "-m", "oracle.test_dlpack"], env=worker_environment(), check=True
    )


if __name__ == "__main__":
    binding = Binding()
    import_shares_memory_until_released(binding)
    read_only_memory_is_copied(binding)
    a_failed_import_calls_the_deleter(binding)
    export_outlives_its_handle(binding)
