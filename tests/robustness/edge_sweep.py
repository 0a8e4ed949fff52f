"""Calls every public operator and layer with edge values; lists what crashes, hangs or prints.

Arguments that get an outcome not seen before are kept and changed further, which leads the search
past an operator's own checks. A seed gives the same calls each time.
"""

import argparse
import math
import re
import sys
from functools import partial
from pathlib import Path
from random import Random

from robustness.edge_calls import Caller
from robustness.edge_values import EdgeValues, small
from robustness.isolation import Isolation
from robustness.tampering import (
    AliasTamperer,
    OverlapTamperer,
    SavedTamperer,
    SparseTamperer,
    SparseValues,
)

# A child that has damaged its heap without dying can mislead only this many operators.
OPERATORS_A_CHILD = 24
FINDINGS_AN_OPERATOR = 3
# Valid calls whose work grows with the values of these arguments, which are therefore kept small.
COSTLY = r"special_.*polynomial\S* n|nn_\S* (num_.*layers|d_model|dim_feedforward)"
PLAIN_TYPES = {"Tensor", "int", "float", "bool", "str", "Scalar", "ScalarType"}
NUMBERS = b"0123456789-, "
KINDS = {
    None: (Caller, EdgeValues),
    "sparse": (SparseTamperer, SparseValues),
    "alias": (AliasTamperer, EdgeValues),
    "overlap": (OverlapTamperer, EdgeValues),
    "saved": (SavedTamperer, EdgeValues),
}


def is_swept(function):
    """The public operators, and those of our own layers and functions that take the same types."""
    if not function["stable"] or not function.get("arguments"):
        return False
    needed = {argument["type"] for argument in function["arguments"] if "default" not in argument}
    on_tensors = function["kind"] == "constructor" or "Tensor" in needed
    return function["kind"] == "operator" or (on_tensors and needed <= PLAIN_TYPES)


def with_input(function):
    """A layer is swept together with an input for its forward."""
    if function["kind"] != "constructor" or function["results"][0]["type"] != "Module":
        return function
    return function | {"arguments": [*function["arguments"], {"name": "input", "type": "Tensor"}]}


class Sweep:
    def __init__(self, calls_each, seed, caller, values):
        self.calls_each, self.seed = calls_each, seed
        self.caller, self.values, self.isolation = caller(), values, Isolation()
        self.calls, self.findings = 0, 0

    def operators(self, pattern):
        return [
            with_input(function)
            for symbol, function in self.caller.c.functions.items()
            if is_swept(function) and self.caller.takes(function)
            if re.search(pattern, symbol.removeprefix("torchc_"))
        ]

    def explore(self, function, first_call):
        declared, name = function["arguments"], function["symbol"].removeprefix("torchc_")
        edges = self.values(self.caller.c.types, Random(f"{self.seed} {name} {first_call}"))
        costly = [
            place
            for place, argument in enumerate(declared)
            if re.fullmatch(COSTLY, f"{name} {argument['name']}")
        ]
        outcomes, kept, accepted = set(), [], []
        for call in range(first_call, self.calls_each):
            if not kept or edges.random() < (0.15 if accepted else 0.3):
                values = edges.fresh(declared)
            else:
                parents = accepted if accepted and edges.random() < 0.8 else kept[-6:]
                values = edges.mutate(declared, edges.pick(parents))
            for place in costly:
                values[place] = small(values[place])
            self.isolation.begin((name, call, values))
            outcome = self.caller.attempt(function, values)[:60].translate(None, NUMBERS)
            self.isolation.end()
            if not outcome:
                accepted.append(values)
            elif outcome not in outcomes:
                outcomes.add(outcome)
                kept.append(values)
            kept = kept or [values]

    def explore_all(self, functions, first_call):
        for function in functions:
            self.explore(function, first_call)
            first_call = 0

    def record(self, name, values, death):
        self.findings += 1
        return f"{name} {values!r}  # {death.cause} {death.output[-300:]!r}"

    def replay(self, lines):
        """Repeats calls that an earlier sweep printed."""

        def attempt(name, values):
            self.isolation.begin(None)
            self.caller.attempt(with_input(self.caller.c.functions[f"torchc_{name}"]), values)

        for line in lines:
            name, text = line.split(" ", 1)
            values = eval(text, {"inf": math.inf, "nan": math.nan})
            self.calls += 1
            if death := self.isolation.run(partial(attempt, name, values)):
                yield self.record(name, values, death)

    def run(self, pattern=""):
        waiting, first_call, found = self.operators(pattern), 0, 0
        while waiting:
            batch = waiting[:OPERATORS_A_CHILD]
            death = self.isolation.run(partial(self.explore_all, batch, first_call))
            name, call, values = self.isolation.last_note()
            done = [function["symbol"] for function in batch].index(f"torchc_{name}")
            self.calls += done * self.calls_each + call + 1 - first_call
            found = (0 if done else found) + 1
            if death:
                yield self.record(name, values, death)
            if death and found < FINDINGS_AN_OPERATOR and call + 1 < self.calls_each:
                waiting, first_call = waiting[done:], call + 1
            else:
                waiting, first_call, found = waiting[done + 1 :], 0, 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls-each", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for operators' names")
    parser.add_argument("--replay", type=Path, help="a file of calls that a sweep printed")
    parser.add_argument("--tamper", choices=[*filter(None, KINDS)], help="see tampering.py")
    options = parser.parse_args()
    lines = options.replay.read_text().splitlines() if options.replay else None
    sweep = Sweep(options.calls_each, options.seed, *KINDS[options.tamper])
    for finding in sweep.replay(lines) if lines else sweep.run(options.only):
        print(finding, flush=True)
    print(f"edge sweep: {sweep.calls} calls, {sweep.findings} crashed, hung or printed")
    sys.exit(bool(sweep.findings))


if __name__ == "__main__":
    main()
