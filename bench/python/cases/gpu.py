from dataclasses import replace
from functools import partial

import torch
from gpu_steps import Step, mlp_training, resnet_inference
from peer import Case, case, tensor_case


def eager(made: Step) -> Case:
    step, batch = made
    return replace(tensor_case(partial(step, *batch)), finish=torch.cuda.synchronize)


if torch.cuda.is_available():
    case("cuda-add-4", "micro")(lambda: eager((torch.add, [torch.randn(4).cuda() for _ in "ab"])))
    for suffix in ("", "-replayed"):
        case(f"cuda-mlp-large{suffix}", "train")(lambda: eager(mlp_training()))
        case(f"cuda-resnet18-1{suffix}", "infer")(lambda: eager(resnet_inference()))
