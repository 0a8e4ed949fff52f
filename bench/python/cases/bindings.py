"""The yardsticks for what a binding adds to a call."""

import subprocess
import sys

import torch
from cases.operators import add
from cases.training import BATCH, mlp
from peer import LEARNING_RATE, Case, case, tensor_case

case("add-4-scoped", "micro")(add)


@case("call-keywords", "micro")
@case("call-keywords-scoped", "micro")
def keywords() -> Case:
    x = torch.randn(4, 4)
    return tensor_case(lambda: x.sum(dim=1, keepdim=True))


@case("call-factory", "micro")
def factory() -> Case:
    return tensor_case(lambda: torch.ones(4, dtype=torch.float64))


@case("call-list", "micro")
def tensor_list() -> Case:
    x = torch.randn(4, 4)
    return tensor_case(lambda: torch.cat([x, x], dim=1))


@case("index-row", "micro")
@case("index-row-scoped", "micro")
def index_row() -> Case:
    x = torch.randn(4, 4)
    return tensor_case(lambda: x[1])


@case("index-slice", "micro")
@case("index-slice-scoped", "micro")
def index_slice() -> Case:
    x = torch.randn(4, 4)
    return tensor_case(lambda: x[1, 1:3])


@case("item", "micro")
def item() -> Case:
    x = torch.randn(1)
    return Case(lambda: x.item(), [x.item()])


@case("to-list-1e6", "micro")
def to_list() -> Case:
    x = torch.randn(1_000_000)
    return Case(x.tolist, x.tolist()[-2:])


@case("from-list-1e6", "micro")
def from_list() -> Case:
    numbers = torch.randn(1_000_000).tolist()
    return tensor_case(lambda: torch.tensor(numbers))


@case("print-30x30", "micro")
def printing() -> Case:
    x = torch.randn(30, 30)
    return Case(lambda: repr(x), [len(repr(x))])


@case("start-up", "micro")
def start_up() -> Case:
    return Case(lambda: subprocess.run([sys.executable, "-c", "import torch"], check=True))


@case("mlp-large-defaults", "micro")
def default_training() -> Case:
    model = mlp(1024)
    inputs, labels = torch.randn(BATCH, 784), torch.randint(10, (BATCH,))
    adam = torch.optim.Adam(model.parameters(), LEARNING_RATE)

    def step() -> torch.Tensor:
        adam.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        adam.step()
        return loss

    return tensor_case(step)
