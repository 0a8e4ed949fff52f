"""Times operators through the typed C functions against stock C++ LibTorch, and lists the gaps.

make bench-wide WIDE="--parts small,products --match 'pool|mm'"
"""

import argparse
import contextlib
import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import samples
from conformance.cases import Case
from harness.data import BUILD

TOLERANCE = 1.05
LARGE_ELEMENTS, LARGE_SECONDS = 1 << 18, 2e-4
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Part:
    source: str
    threads: int = CORES
    callers: int = 1
    dtypes: str = "float32"
    round_seconds: float = 2e-4
    step: int = 1  # 5: every fifth call


PARTS = {
    "small": Part("small"),
    "dtypes": Part("small", dtypes="float64|int64|bool|bfloat16|complex64"),
    "large": Part("large"),
    "large-dtypes": Part("large", dtypes="int64|bfloat16"),
    "products": Part("products"),
    "one-thread": Part("large", threads=1),
    "products-one-thread": Part("products", threads=1),
    "callers": Part("small", threads=1, callers=max(CORES, 2), round_seconds=1e-3, step=5),
}


class Worker:
    """It is stopped while the other runs, since idle OpenMP threads spin for a while."""

    def __init__(self, side: str) -> None:
        self.side = side
        self.start()

    def start(self) -> None:
        self.connection, theirs = Pipe()
        script = Path(__file__).with_name("worker.py")
        command = [sys.executable, "-B", str(script), self.side, str(theirs.fileno())]
        self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        theirs.close()

    def ask(self, *request: Any) -> Any:
        self.process.send_signal(signal.SIGCONT)
        try:
            self.connection.send(request)
            reply = self.connection.recv()
        except (EOFError, ConnectionError):
            # Stock kernels do not check all that an enlarged sample can get wrong.
            if self.side != "stock":
                raise ChildProcessError(f"torchc ended with {self.process.wait()}") from None
            self.restart()
            raise RuntimeError("stock: the process ended") from None
        self.process.send_signal(signal.SIGSTOP)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.close()
        self.start()


@dataclass
class Row:
    case: Case
    stock: float = math.inf
    torchc: float = math.inf

    @property
    def ratio(self) -> float:
        return self.torchc / self.stock


class Comparison:
    def __init__(self, stock: Worker, torchc: Worker, part: Part) -> None:
        self.stock, self.torchc, self.part = stock, torchc, part

    def enlarged(self, case: Case) -> Case:
        """Grows in steps, since the work may grow much faster than the input."""
        largest = None
        for factor in (8**power for power in range(1, 7)):
            for candidate in samples.enlargements(case, factor):
                with contextlib.suppress(RuntimeError):
                    elements = self.stock.ask("prepare", candidate, self.part.threads)
                    break
            else:
                break
            largest = candidate
            if elements >= LARGE_ELEMENTS or self.stock.ask("time", 1, 1, 2) >= LARGE_SECONDS:
                break
        if largest is None:
            raise RuntimeError("stock: it cannot be enlarged")
        return largest

    def measure(self, row: Row, turns: int) -> Row:
        """Noise only adds time, so each side keeps its best."""
        for worker in (self.stock, self.torchc):
            worker.ask("prepare", row.case, self.part.threads)
        count = math.ceil(self.part.round_seconds / self.stock.ask("time", 1, 1, 1))
        for _ in range(turns):
            row.stock = min(row.stock, self.stock.ask("time", self.part.callers, count, 2))
            seconds = self.torchc.ask("time", self.part.callers, count, 2)
            if math.isnan(seconds):
                raise RuntimeError("torchc: the call failed")
            row.torchc = min(row.torchc, seconds)
        return row

    def rows(self, cases: list[Case]) -> Iterator[Row]:
        for case in cases:
            try:
                sized = self.enlarged(case) if self.part.source == "large" else case
                yield self.measure(Row(sized), 1)
            except RuntimeError as error:
                if not str(error).startswith("stock"):
                    print(f"  not timed: {samples.name_of(case)}: {error}")


def run_part(name: str, comparison: Comparison, pattern: str, shown: int) -> None:
    part = comparison.part
    every = samples.products() if part.source == "products" else samples.recorded()
    cases = [c for c in every if re.search(pattern, c.overload) and re.match(part.dtypes, c.dtype)]
    cases = cases[:: part.step]
    rows = list(comparison.rows(cases))
    if not rows:
        return

    def is_slow(row: Row) -> bool:
        return row.ratio > TOLERANCE

    # Slow spells last a while, so each call is timed again later, and suspects several times.
    for row in rows:
        comparison.measure(row, 1)
    for turns in (1, 1, 2, 2, 4, 4):
        # A process can also be unlucky in where its memory lies.
        if turns == 4:
            comparison.stock.restart()
            comparison.torchc.restart()
        for row in filter(is_slow, rows):
            comparison.measure(row, turns)
    slow = sorted(filter(is_slow, rows), key=lambda row: row.stock - row.torchc)
    print(
        f"{name}: {len(rows)} of {len(cases)} calls timed; "
        f"{statistics.geometric_mean(1 / row.ratio for row in rows):.2f}x stock in geometric mean; "
        f"{len(slow)} are over {TOLERANCE - 1:.0%} slower, "
        f"{sum(row.torchc - row.stock > 1e-6 for row in slow)} of them by over a microsecond"
    )
    for row in slow[:shown]:
        times = f"{row.torchc * 1e6:10.2f} us against {row.stock * 1e6:10.2f}"
        print(f"  {1 / row.ratio:.2f}x {times}  {samples.name_of(row.case)}", flush=True)
    table = [{"name": samples.name_of(r.case), "torchc": r.torchc, "cpp": r.stock} for r in rows]
    (BUILD / f"bench-wide-{name}.json").write_text(json.dumps(table, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", default=",".join(PARTS), help="default: %(default)s")
    parser.add_argument("--match", default="", help="a pattern for the overloads' names")
    parser.add_argument("--show", type=int, default=12, help="how many gaps of each part to list")
    options = parser.parse_args()
    with contextlib.closing(Worker("stock")) as stock, contextlib.closing(Worker("torchc")) as ours:
        for name in options.parts.split(","):
            run_part(name, Comparison(stock, ours, PARTS[name]), options.match, options.show)


if __name__ == "__main__":
    main()
