"""Serves requests of many shapes, and compares the memory with what the largest shape needs.

Each model runs in a new process, which has no PyTorch but libtorchc's. Every thread first serves
the largest shape, at the same time. The figures are the peaks of the whole process, less
what Python and the binding took before the library was loaded.
"""

import argparse
import copy
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

# The least and the greatest size of each axis of a request.
SIZES = {
    "encoder": [(1, 4), (4, 203)],
    "cnn": [(1, 2), (3, 3), (40, 224), (40, 224)],
    "lstm": [(4, 100), (1, 8), (128, 128)],
}
LARGEST_ROUNDS = 4
MOST_GROWTH = 1.5


def export_models(folder: str) -> None:
    torch = import_module("torch")
    nn = torch.nn

    def block(inputs: int, outputs: int, stride: int) -> list[Any]:
        return [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()]

    layers = [
        nn.TransformerEncoderLayer(384, 12, 1536, activation="gelu", batch_first=True)
        for _ in range(2)
    ]
    blocks = block(3, 32, 2)
    for width in (32, 64, 128):
        blocks += block(width, 2 * width, 2) + block(2 * width, 2 * width, 1)
    models = {
        "encoder": nn.Sequential(nn.Embedding(3000, 384), *layers),
        "cnn": nn.Sequential(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 10)),
    }
    for name, model in models.items():
        dtype = torch.int64 if name == "encoder" else torch.float32
        example = torch.ones([most for _, most in SIZES[name]], dtype=dtype)
        free = {axis: torch.export.Dim.DYNAMIC for axis, (a, b) in enumerate(SIZES[name]) if a < b}
        program = torch.export.export(model.eval(), (example,), dynamic_shapes=[free])
        torch.export.save(program, f"{folder}/{name}.pt2")


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def serve(name: str, folder: str, threads: int, requests: int) -> bool:
    import_module("harness.data").api()
    python_alone = peak_megabytes()
    owner = import_module("harness.binding").Binding()
    owner.call("runtime_set_thread_count", 1)
    if name == "lstm":
        model = owner.call("nn_LSTM", 128, 256, 2)
    else:
        model = owner.call("model_load", f"{folder}/{name}.pt2")
    own = threading.local()

    def start() -> None:
        # A context of its own, over the same tables.
        own.lib = copy.copy(owner)
        own.lib.ctx = 0
        own.lib.reset()
        own.lib.call("context_set_grad_enabled", False)

    def answer(shape: list[int]) -> None:
        lib = own.lib
        lib.call("scope_open")
        options = {"dtype": "int64" if name == "encoder" else "float32"}
        lib.call("module_call", model, (lib.call("ones", shape, options=options),))
        lib.call("scope_close")

    with ThreadPoolExecutor(threads, initializer=start) as pool:

        def peak_after(count: int, pick: Callable[[int, int], int]) -> int:
            def work(share: int) -> None:
                for _ in range(share, count, threads):
                    answer([pick(*ends) for ends in SIZES[name]])

            list(pool.map(work, range(threads)))
            return peak_megabytes() - python_alone

        largest = peak_after(LARGEST_ROUNDS * threads, max)
        before = time.process_time()
        varied = peak_after(requests, random.Random(0).randint)
    print(
        f"{name}, {threads} threads: {largest} MB for the largest shape, {varied} MB after "
        f"{requests} varied requests ({varied / largest:.2f}x), "
        f"{(time.process_time() - before) / requests * 1e3:.1f} ms of CPU time each"
    )
    return varied <= MOST_GROWTH * largest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default=",".join(SIZES))
    parser.add_argument("--threads", default="4,32")
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--export-to", help=argparse.SUPPRESS)
    parser.add_argument("--serve-from", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.export_to:
        return export_models(given.export_to)
    if given.serve_from:
        sys.exit(not serve(given.models, given.serve_from, int(given.threads), given.requests))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(Path(__file__)), f"--requests={given.requests}"]
        subprocess.run([*command, f"--export-to={folder}"], check=True)
        failures = [
            subprocess.call(
                [*command, f"--serve-from={folder}", f"--models={name}", f"--threads={threads}"]
            )
            for name in given.models.split(",")
            for threads in given.threads.split(",")
        ]
    if any(failures):
        sys.exit(f"some case failed, or grew past {MOST_GROWTH}x")


if __name__ == "__main__":
    main()
