"""Serves the cases of bench/python/cases/ with Python PyTorch."""

import importlib
import sys
import time
from pathlib import Path

import torch
from peer import CASES


def serve() -> None:
    if len(sys.argv) < 2:
        for name, (kind, _) in CASES.items():
            print(name, kind)
        return
    torch.manual_seed(0)
    prepared = CASES[sys.argv[1]][1]()
    print(*prepared.check, flush=True)
    run = prepared.run
    for line in sys.stdin:
        start = time.perf_counter()
        for _ in range(int(line)):
            run()
        prepared.finish()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    for path in sorted((Path(__file__).parent / "cases").glob("*.py")):
        importlib.import_module(f"cases.{path.stem}")
    serve()
