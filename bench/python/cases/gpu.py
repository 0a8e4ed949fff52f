from dataclasses import replace
from functools import partial
from typing import Any

import torch
from gpu_steps import Step, mlp_training, resnet_inference
from peer import Case, case, tensor_case


def eager(made: Step) -> Case:
    step, batch = made
    return replace(tensor_case(partial(step, *batch)), finish=torch.cuda.synchronize)


def on_matrices(call: Any, count: int) -> Case:
    return eager((call, [torch.randn(4, 4).cuda() for _ in range(count)]))


if torch.cuda.is_available():
    for name, call in {"add": torch.add, "mm": torch.mm}.items():
        case(f"cuda-{name}", "micro")(partial(on_matrices, call, 2))
    for name, unary in {"relu": torch.relu, "sum": torch.sum, "transpose": torch.t}.items():
        case(f"cuda-{name}", "micro")(partial(on_matrices, unary, 1))
    for suffix in ("", "-replayed"):
        case(f"cuda-mlp-large{suffix}", "train")(lambda: eager(mlp_training()))
        case(f"cuda-resnet18-1{suffix}", "infer")(lambda: eager(resnet_inference()))
