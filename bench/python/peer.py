"""The Python side of the protocol that bench/run.py describes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch


@dataclass
class Case:
    run: Callable[[], object]
    # Numbers that every peer must agree on before its times count, such as the first loss.
    check: list[float] = field(default_factory=list)
    # Waits for work that `run` only queues.
    finish: Callable[[], object] = lambda: None


# As in bench/peer.h.
LEARNING_RATE = 1e-7

SetUp = Callable[[], Case]
CASES: dict[str, tuple[str, SetUp]] = {}


def case(name: str, kind: str) -> Callable[[SetUp], SetUp]:
    def register(set_up: SetUp) -> SetUp:
        CASES[name] = (kind, set_up)
        return set_up

    return register


def tensor_case(step: Callable[[], torch.Tensor]) -> Case:
    """The first result's mean magnitude is the check."""
    return Case(step, [step().abs().mean().item()])
