"""One step of each optimizer, in whichever of Python's modes is fastest on this machine."""

import inspect
import timeit
from functools import partial
from typing import Any

import torch
from peer import Case, case

DENSE = "Adadelta Adafactor Adagrad Adam Adamax AdamW ASGD Muon NAdam RAdam RMSprop Rprop SGD"


def zeros_with_gradients(name: str) -> list[torch.Tensor]:
    """The parameters of a 784-1024-1024-10 MLP; for Muon, the matrices of a narrower one."""
    torch.manual_seed(0)
    width = 256 if name == "Muon" else 1024
    shapes = [[width, 784], [width, width], [10, width]]
    if name != "Muon":
        shapes += [[width], [width], [10]]
    params = [torch.zeros(shape) for shape in shapes]
    for param in params:
        param.grad = torch.randn(param.shape)
    return params


def dense_step(name: str) -> Case:
    kind = getattr(torch.optim, name)
    accepted = inspect.signature(kind).parameters
    modes: list[dict[str, Any]] = [{}, *({m: True} for m in ("foreach", "fused") if m in accepted)]
    cases = []
    for mode in modes:
        params = zeros_with_gradients(name)
        optimizer = kind(params, **mode, **({"momentum": 0.9} if name == "SGD" else {}))
        optimizer.step()
        cases.append(Case(optimizer.step, [(params[0].abs().mean() * 1e4).item()]))
    return min(cases, key=lambda each: min(timeit.repeat(each.run, number=3, repeat=5)))


for optimizer_name in DENSE.split():
    case(f"optim-{optimizer_name}", "micro")(partial(dense_step, optimizer_name))


@case("optim-SparseAdam", "micro")
def sparse_step() -> Case:
    table = torch.zeros(50_000, 128, requires_grad=True)
    rows = torch.embedding(table, torch.randint(50_000, [2048]), sparse=True)
    rows.backward(torch.randn(2048, 128))
    optimizer = torch.optim.SparseAdam([table])
    optimizer.step()
    return Case(optimizer.step, [(table.abs().mean() * 1e4).item()])


@case("optim-LBFGS", "micro")
def lbfgs_step() -> Case:
    """Twenty iterations on a badly scaled quadratic, always from the same start."""
    curvature = torch.rand(100_000)

    def solve() -> torch.Tensor:
        point = torch.ones(100_000)

        def closure() -> torch.Tensor:
            point.grad = point * curvature
            return point.dot(point.grad)

        torch.optim.LBFGS([point]).step(closure)
        return point

    return Case(solve, [solve().abs().mean().item()])
