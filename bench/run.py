"""Times torchc beside its peers: bench/run.py [OPTION...] [PATTERN...]

Each file in bench/peers/ holds the command of one peer. With no argument a peer lists its cases,
one `name kind` a line. With a case's name it sets that case up and prints one line of check
numbers. For each count that it then reads, it runs the case that often and prints the seconds.
"""

import argparse
import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TORCHC_BUILD", ROOT / "build"))
STOCK = ("cpp", "python")
ROUND_SECONDS = 0.1


class Peer:
    """One peer's process for one case. It is stopped while the others run, since idle OpenMP
    threads spin for a while."""

    def __init__(self, command: list[str], case: str) -> None:
        self.process = subprocess.Popen(
            [*command, case], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT
        )
        self.check = [float(word) for word in self.exchange("").split()]
        self.seconds: list[float] = []
        self.count = 1
        self.time()
        while self.time() * self.count < ROUND_SECONDS / 2:
            self.count *= 3

    def exchange(self, request: str) -> str:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(request, end="", file=self.process.stdin, flush=True)
        reply: str = self.process.stdout.readline()
        if not reply:
            raise ChildProcessError(f"{self.process.args!r} failed")
        self.process.send_signal(signal.SIGSTOP)
        return reply

    def time(self) -> float:
        return float(self.exchange(f"{self.count}\n")) / self.count

    def finish(self) -> None:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        # A process that has failed has none.
        self.peak_bytes = sum(int(kb) << 10 for kb in re.findall(r"VmHWM:\s*(\d+)", status))
        self.process.send_signal(signal.SIGCONT)
        self.process.communicate()


def require_agreement(case: str, peers: dict[str, Peer]) -> None:
    checks = {name: peer.check for name, peer in peers.items()}
    first = next(iter(checks.values()))
    for check in checks.values():
        if len(check) != len(first) or not all(
            math.isclose(a, b, rel_tol=1e-3, abs_tol=1e-6)
            for a, b in zip(check, first, strict=True)
        ):
            sys.exit(f"{case}: the peers' results differ: {checks}")


def launch(case: str, commands: dict[str, list[str]], rounds: int) -> dict[str, Peer]:
    peers: dict[str, Peer] = {}
    try:
        for name, command in commands.items():
            peers[name] = Peer(command, case)
        require_agreement(case, peers)
        for _ in range(rounds):
            for peer in peers.values():
                peer.seconds.append(peer.time())
        return peers
    finally:
        for peer in peers.values():
            peer.finish()


def summary(launches: list[dict[str, Peer]]) -> dict[str, Any]:
    runs = {name: [peers[name] for peers in launches] for name in launches[0]}
    quartiles = {
        name: statistics.quantiles(seconds for peer in peers for seconds in peer.seconds)
        for name, peers in runs.items()
    }
    return {
        "seconds": {name: q[1] for name, q in quartiles.items()},
        "spread": {name: (q[2] - q[0]) / q[1] for name, q in quartiles.items()},
        "peak_bytes": {
            name: statistics.median_high(peer.peak_bytes for peer in peers)
            for name, peers in runs.items()
        },
    }


def speed_up(row: dict[str, Any], peers: tuple[str, ...] = STOCK) -> float | None:
    seconds = row["seconds"]
    others = [seconds[name] for name in peers if name in seconds]
    return min(others) / seconds["torchc"] if others and "torchc" in seconds else None


def duration(seconds: float) -> str:
    unit, scale = ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:.4g} {unit}"


def report(row: dict[str, Any]) -> None:
    cells = [
        f"{name} {duration(seconds)} ±{row['spread'][name] / 2:.0%} "
        f"{row['peak_bytes'][name] >> 20} MB"
        for name, seconds in row["seconds"].items()
    ]
    ratio = speed_up(row)
    print(f"{row['name']:28} {f'{ratio:.2f}x' if ratio else '':>7} ", " | ".join(cells), flush=True)


def is_in_suite(row: dict[str, Any]) -> bool:
    return row["kind"] != "micro" and speed_up(row) is not None


def summarize(suite: list[dict[str, Any]]) -> None:
    for peers in (STOCK, ("onnxruntime",), ("aoti",)):
        if ratios := [ratio for row in suite if (ratio := speed_up(row, peers))]:
            print(
                f"{len(ratios)} whole models against {' or '.join(peers)}: geometric mean "
                f"{statistics.geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x"
            )
    peaks = [row["peak_bytes"] for row in suite]
    if ratios := [peak["torchc"] / peak["cpp"] for peak in peaks if "cpp" in peak]:
        print(f"peak memory against cpp: at most {max(ratios):.2f}x")


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    fields = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    return f"{fields.get('model name')} (family {fields.get('cpu family')}), {os.cpu_count()} cores"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--peers", type=lambda text: text.split(","))
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument(
        "--launches", type=int, default=1, help="two processes of one program can differ by 3%%"
    )
    options = parser.parse_args()

    cases: dict[tuple[str, str], dict[str, list[str]]] = {}
    for file in sorted((ROOT / "bench/peers").iterdir(), key=lambda path: path.name != "torchc"):
        if options.peers and file.name not in options.peers:
            continue
        command = [w.format(build=BUILD, python=sys.executable) for w in file.read_text().split()]
        for line in subprocess.check_output(command, text=True, cwd=ROOT).splitlines():
            name, kind = line.split()
            if any(fnmatch(name, pattern) for pattern in options.patterns):
                cases.setdefault((kind, name), {})[file.name] = command

    print(
        f"{processor()}. Median time, spread and peak memory; torchc against the faster stock peer."
    )
    rows = []
    for (kind, name), commands in sorted(cases.items()):
        launches = [launch(name, commands, options.rounds) for _ in range(options.launches)]
        rows.append({"name": name, "kind": kind, **summary(launches)})
        report(rows[-1])
    (BUILD / "bench.json").write_text(json.dumps(rows, indent=1) + "\n")
    summarize([row for row in rows if is_in_suite(row)])


if __name__ == "__main__":
    main()
