"""The inference cases: each one's model, its inputs, and how a peer's function is run on them."""

import os
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from peer import Case, case, tensor_case

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / ".deps/models"
# What export_served.py writes. bench/served.h has the same folder and sizes.
FILES = MODELS / "bench"
TOKENS = 128
PROMPT_TOKENS = 16
NEW_TOKENS = 32

Tensors = Sequence[torch.Tensor]


def enter_models_environment() -> None:
    """transformers and ONNX Runtime have an environment of their own, so start again in that."""
    if sys.prefix == sys.base_prefix:
        python = MODELS / "environment/bin/python"
        os.execv(python, [str(python), *sys.argv])


@cache
def catalogue() -> Any:
    return runpy.run_path(str(ROOT / "tests/models/zoo/catalogue.py"))["CATALOGUE"]


class Pretrained(torch.nn.Module):
    """A model of the catalogue that takes tensors by position, and gives its first output."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = catalogue()[name].model()

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        output = self.model(*inputs)
        return (output if isinstance(output, torch.Tensor) else output[0],)


class NextToken(Pretrained):
    """From a token and each layer's keys and values, to the likeliest next and the new ones."""

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        from transformers import DynamicCache

        past = DynamicCache()
        for layer, (keys, values) in enumerate(zip(inputs[1::2], inputs[2::2], strict=True)):
            # Updating with the whole tensors would copy them.
            past.update(keys[:, :, :0], values[:, :, :0], layer)
            past.layers[layer].keys, past.layers[layer].values = keys, values
        logits = self.model(inputs[0], past_key_values=past, use_cache=True).logits
        return logits.argmax(-1), *(x for each in past.layers for x in (each.keys, each.values))


def images(batch: int) -> Tensors:
    return [torch.randn(batch, 3, 224, 224)]


def tokens(batch: int) -> Tensors:
    ids = torch.randint(1000, (batch, TOKENS))
    return [ids, torch.ones_like(ids)]


def prompt() -> Tensors:
    return [
        torch.randint(1000, (1, 1)),
        *(torch.randn(1, 12, PROMPT_TOKENS, 64) for _ in range(12)),
    ]


@dataclass
class Served:
    model: Callable[[], torch.nn.Module]
    inputs: Callable[[], Tensors]
    # Above 1, each call's outputs are the next one's inputs.
    calls: int = 1


SERVED = {
    f"{name}-infer-{batch}": Served(partial(Pretrained, name), partial(inputs, batch))
    for name, inputs in (("resnet18", images), ("minilm", tokens), ("vit", images))
    for batch in (1, 16)
} | {"distilgpt2-generate": Served(partial(NextToken, "distilgpt2"), prompt, NEW_TOKENS)}


def register(load: Callable[[str], Callable[..., Sequence[Any]]]) -> None:
    """`load` makes a case's function, which takes and gives tensors or arrays."""

    def set_up(name: str) -> Case:
        enter_models_environment()
        inputs = SERVED[name].inputs()
        call = load(name)

        @torch.inference_mode()
        def step() -> torch.Tensor:
            values = inputs
            for _ in range(SERVED[name].calls):
                values = call(*values)
            return torch.as_tensor(values[0]).float()

        return tensor_case(step)

    for name in SERVED:
        case(name, "infer")(partial(set_up, name))
