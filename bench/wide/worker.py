"""One side of the comparison, in a process of its own: worker.py torchc|stock DESCRIPTOR"""

import ctypes
import sys
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from conformance.cases import OPTIONS, Case, build, leaves
from harness.data import BUILD


class Side:
    def __init__(self, name: str) -> None:
        self.loop = ctypes.CDLL(str(BUILD / f"lib/libwide-{name}.so"))
        self.loop.time_calls.restype = ctypes.c_double
        self.call: tuple[Any, ...] = ()

    def time(self, callers: int, count: int, rounds: int) -> float:
        """The seconds of one call, in the best round."""
        arguments = (ctypes.c_int64(callers), ctypes.c_int64(count), *self.call)
        return min(self.loop.time_calls(*arguments) for _ in range(rounds)) / count


class Stock(Side):
    def __init__(self) -> None:
        self.torch, self.stock = import_module("torch"), import_module("conformance.stock")
        super().__init__("stock")

    def prepare(self, case: Case, threads: int) -> int:
        """Makes the call once, and returns the most elements that a tensor of it has."""
        self.torch.set_num_threads(threads)
        operator = self.stock.find(case.overload).operator
        arguments = self.stock.thaw(case.arguments)
        is_known = self.loop.watch(case.overload.replace(".", "_").encode()) & 1
        try:
            results = operator(**arguments)
        finally:
            is_seen = self.loop.stop_watching(ctypes.c_size_t(len(operator._schema.arguments))) & 1
        if not (is_known and is_seen):
            raise LookupError("the call cannot be repeated from C++")
        tensors = filter(self.torch.is_tensor, leaves((arguments, results)))
        return max((tensor.numel() for tensor in tensors), default=0)


class Torchc(Side):
    def __init__(self) -> None:
        self.binding = import_module("harness.binding").Binding()
        self.library = import_module("conformance.library").Library(self.binding)
        super().__init__("torchc")

    def prepare(self, case: Case, threads: int) -> None:
        binding, name = self.binding, case.overload.replace(".", "_")
        binding.reset()
        binding.call("runtime_set_thread_count", threads)
        function = binding.c.functions[f"torchc_{name}"]
        given = build(self.library, case.arguments, {})
        if options := {key: given[key] for key in OPTIONS if key in given}:
            given["options"] = options
        absent = sys.modules["harness.binding"].ABSENT
        self.lowered = [
            item
            for argument in function["arguments"]
            for item in binding.lower(argument, given.get(argument["name"], absent))
        ]
        written = [result for result in function["results"] if result["delivery"] == "written"]
        self.lowered += [ctypes.create_string_buffer(256) for _ in written]
        types = [parameter["type"] for parameter in function["c"]["parameters"][1:]]
        pairs = list(zip(types, self.lowered, strict=True))
        reals = [item for kind, item in pairs if kind == "double"]
        words = [as_word(item) for kind, item in pairs if kind != "double"]
        self.call = (
            getattr(binding.c, name),
            (ctypes.c_double * 8)(*reals),
            (ctypes.c_uint64 * 31)(*words),
            function["c"]["returns"] != "bool",
        )


def as_word(item: Any) -> int:
    return item if isinstance(item, int) else ctypes.cast(item, ctypes.c_void_p).value or 0


def main(name: str, descriptor: str) -> None:
    side, connection = Stock() if name == "stock" else Torchc(), Connection(int(descriptor))
    while request := connection.recv():
        method, *arguments = request
        try:
            connection.send(getattr(side, method)(*arguments))
        except Exception as error:
            connection.send(RuntimeError(f"{name}: {error}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
