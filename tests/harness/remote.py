"""libtorchc in another process, so that the PyTorch in this one keeps its stock kernels.

    hidden = lib.relu(torch.randn(3))    # torchc_relu; the tensor is copied in, a handle comes out
    lib.read(hidden)                     # back to torch; also through lists, tuples and dicts
    lib.zeros([2], options={"dtype": torch.int8})

A Python function passes for a callback, and nested data for a value.
"""

import ctypes
import resource
import subprocess
import sys
from functools import partial
from multiprocessing import Pipe
from pathlib import Path

import torch

from harness.channel import Channel, FunctionRef, map_leaves
from harness.data import Dense, Enum, Handle, worker_environment

ENUM_TYPES = {
    torch.dtype: "ScalarType",
    torch.layout: "Layout",
    torch.memory_format: "MemoryFormat",
    torch.device: "Device",
}


def to_dense(tensor):
    plain = tensor.detach().resolve_conj().resolve_neg()
    storage = plain.untyped_storage()
    data = ctypes.string_at(storage.data_ptr(), storage.nbytes())
    layout = (tuple(plain.shape), plain.stride(), plain.storage_offset())
    return Dense(data, str(plain.dtype).removeprefix("torch."), *layout, tensor.requires_grad)


def from_dense(dense):
    tensor = torch.empty(dense.shape, dtype=getattr(torch, dense.dtype))
    ctypes.memmove(tensor.data_ptr(), dense.data, len(dense.data))
    return tensor


def to_enum(value):
    name = str(value).removeprefix("torch.").removesuffix("_format").lstrip("_")
    return Enum(ENUM_TYPES[type(value)], name)


def from_enum(enum):
    if enum.type == "Device":
        return torch.device(enum.name)
    if enum.type not in ENUM_TYPES.values():
        return enum.name
    is_format = enum.type == "MemoryFormat" and enum.name in ("contiguous", "preserve")
    return getattr(torch, {"mkldnn": "_mkldnn"}.get(enum.name, enum.name) + "_format" * is_format)


class Remote:
    def __init__(self, **environment):
        self.environment = worker_environment() | environment
        self.functions = []
        self.start()

    def start(self):
        ours, theirs = Pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "harness.worker", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            env=self.environment,
        )
        theirs.close()
        self.channel = Channel(ours, self.serve_callback)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.connection.close()
        self.process.wait()

    def cap_memory(self, headroom):
        """The process may map that many more bytes than it has now."""
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[0])
        cap = pages * resource.getpagesize() + headroom
        resource.prlimit(self.process.pid, resource.RLIMIT_AS, (cap, cap))

    def serve_callback(self, number, *arguments):
        return map_leaves(
            self.functions[number](*map_leaves(arguments, self.incoming)), self.outgoing
        )

    def outgoing(self, leaf):
        if isinstance(leaf, torch.Tensor):
            return to_dense(leaf)
        if type(leaf) in ENUM_TYPES:
            return to_enum(leaf)
        if callable(leaf):
            self.functions.append(leaf)
            return FunctionRef(len(self.functions) - 1)
        return leaf

    def incoming(self, leaf):
        if isinstance(leaf, Dense):
            return from_dense(leaf)
        return from_enum(leaf) if isinstance(leaf, Enum) else leaf

    def request(self, method, /, *arguments, **keywords):
        """Calls a method of harness.binding.Binding over there."""
        try:
            result = self.channel.request(method, *map_leaves((arguments, keywords), self.outgoing))
        except (EOFError, ConnectionError):
            status = self.process.wait()
            self.start()
            raise ChildProcessError(f"libtorchc ended its process with status {status}") from None
        return map_leaves(result, self.incoming)

    def __getattr__(self, name):
        return partial(self.request, "call", name)

    def reset(self):
        self.request("reset")

    def handle(self, data):
        """A handle to a copy of a tensor, with its strides; or to a callback."""
        return self.request("handle", data)

    def value(self, name, *arguments):
        """A handle to the value that a function gives, with all that the library knows of it."""
        return self.request("call_for_value", name, *arguments)

    def info(self, tensor):
        return self.request("info", tensor)

    def read(self, data):
        def read_tensor(leaf):
            is_tensor = isinstance(leaf, Handle) and leaf.type == "Tensor"
            return self.request("read", leaf) if is_tensor else leaf

        return map_leaves(data, read_tensor)

    def get_item(self, tensor, index):
        return self.request("index", "get_item", tensor, index)

    def set_item(self, tensor, index, value):
        is_number = isinstance(value, int | float | complex)
        self.request("index", "set_item" + "_Scalar" * is_number, tensor, index, value)
