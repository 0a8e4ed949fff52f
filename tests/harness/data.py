"""What crosses between a test and the process that holds libtorchc."""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TORCHC_BUILD", ROOT / "build")).absolute()
LIBRARY = BUILD / "lib/libtorchc.so"


def worker_environment():
    """For a Python that loads libtorchc. A sanitized library needs its runtime preloaded."""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    if preload := os.environ.get("TORCHC_PRELOAD"):
        # Python frees little at exit, and its own allocator would hide pointers from the checker.
        options = os.environ.get("ASAN_OPTIONS", "") + ":leak_check_at_exit=0"
        environment |= {"LD_PRELOAD": preload, "PYTHONMALLOC": "malloc", "ASAN_OPTIONS": options}
        suppressions = ROOT / "tests/robustness/leaks.supp"
        environment["LSAN_OPTIONS"] = f"suppressions={suppressions}:print_suppressions=0"
    return environment


@cache
def api():
    return json.loads((BUILD / "share/torchc/api.json").read_text())


@dataclass(frozen=True)
class Handle:
    type: str  # as schemas name it: Tensor, Module
    id: int


@dataclass(frozen=True)
class Enum:
    type: str  # ScalarType, Layout, MemoryFormat, Device
    name: str


@dataclass(frozen=True)
class Dense:
    """A tensor's values: its storage's bytes, and how to view them."""

    data: bytes
    dtype: str
    shape: tuple
    strides: tuple | None = None  # row-major
    offset: int = 0
    requires_grad: bool = False


class TorchcError(Exception):
    def __init__(self, kind, message, tag=0):
        super().__init__(kind, message, tag)
        self.kind, self.message, self.tag = kind, message, tag

    def __str__(self):
        return self.message
