import torch
from peer import Case, case, tensor_case


@case("add-4", "micro")
def add() -> Case:
    a, b = torch.randn(4), torch.randn(4)
    return tensor_case(lambda: a + b)


@case("elementwise-64mb", "micro")
def elementwise() -> Case:
    a, b = torch.randn(1 << 24), torch.randn(1 << 24)
    return tensor_case(lambda: torch.relu(a * b + b))
