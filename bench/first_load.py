"""Times the first load of a 1 GB checkpoint in a new process, with one read of every tensor.

The `load-*` cases of run.py load again and again, into memory that the process already has.
"""

import ctypes
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1] / "build/lib/libtorchc.so"
TENSORS, ELEMENTS, ROUNDS = 256, 1 << 20, 7
Loader = Callable[[str], float]


def python_loader() -> Loader:
    torch = import_module("torch")
    return lambda path: sum(tensor.sum().item() for tensor in torch.load(path).values())


def torchc_loader() -> Loader:
    library = ctypes.CDLL(str(LIBRARY))

    def call(name: str, *arguments: object) -> ctypes.c_uint64:
        function = library[f"torchc_{name}"]
        function.restype = ctypes.c_uint64
        return ctypes.c_uint64(function(*arguments))

    ctx = call("context_new")

    def load(path: str) -> float:
        tensors, total, part = call("io_load", ctx, path.encode(), None), 0.0, ctypes.c_double()
        for index in range(TENSORS):
            tensor = call(
                "value_to_tensor", ctx, call("value_at", ctx, tensors, ctypes.c_int64(index))
            )
            number = call("tensor_to_value", ctx, call("sum", ctx, tensor, None))
            call("value_to_float", ctx, number, ctypes.byref(part))
            total += part.value
        return total

    return load


def measure(peer: str, path: str) -> None:
    load = torchc_loader() if peer == "torchc" else python_loader()
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    total = load(path)
    seconds = time.perf_counter() - start
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024
    if total != TENSORS * ELEMENTS:
        sys.exit(f"{peer} read the wrong values")
    print(seconds, grown / Path(path).stat().st_size)


def main() -> None:
    save = f"torch.save({{i: torch.ones({ELEMENTS}) for i in range({TENSORS})}}, sys.argv[1])"
    runs: dict[str, list[list[str]]] = {"torchc": [], "python": []}
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([sys.executable, "-c", f"import sys, torch; {save}", file.name], check=True)
        for _ in range(ROUNDS):
            for peer, results in runs.items():
                command = [sys.executable, __file__, peer, file.name]
                results.append(subprocess.check_output(command, text=True).split())
    for peer, results in runs.items():
        seconds = sorted(float(result[0]) for result in results)
        peak = max(float(result[1]) for result in results)
        spread = f"{seconds[0]:.3f} to {seconds[-1]:.3f}"
        print(f"{peer}: {statistics.median(seconds):.3f} s ({spread}), peak {peak:.2f}x the file")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
