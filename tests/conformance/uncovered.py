"""Holds uncovered.yaml to what the run finds."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
import yaml

from conformance.overloads import public_overloads

LIST = Path(__file__).with_suffix(".yaml")


@dataclass(frozen=True)
class Entry:
    reason: str
    check: str


@cache
def entries():
    return {
        name: Entry(group["reason"], group["check"])
        for group in yaml.safe_load(LIST.read_text())
        for name in group["overloads"]
    }


def unknown_names():
    for name in entries().keys() - public_overloads().keys():
        yield f"{LIST.name} lists {name}, which PyTorch does not have"


def faults(overload, has_values):
    entry = entries().get(overload.name)
    if entry is None:
        if not has_values:
            yield f"no sample of {overload.name} gives values: write one, or add it to {LIST.name}"
        return
    has_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key
    holds = {
        "no_cpu_kernel": lambda: not has_kernel(f"aten::{overload.name}", "CPU"),
        "no_values": lambda: not has_values,
        "all_but_values": lambda: has_values,
    }
    if not holds[entry.check]():
        yield f"{LIST.name} is wrong about {overload.name}: {entry.reason}"
