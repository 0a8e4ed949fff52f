"""One layer of each family: a forward and backward pass, and inference."""

from collections.abc import Callable
from functools import partial

import torch
from peer import Case, case, tensor_case
from torch import nn

IMAGES = (16, 32, 28, 28)
TOKENS = (64, 8, 256)
ROWS = (256, 512)
# The input's shape, how many times it is passed, and the layer.
FAMILIES: dict[str, tuple[tuple[int, ...], int, Callable[[], nn.Module]]] = {
    "linear": (ROWS, 1, lambda: nn.Linear(512, 512)),
    "conv": (IMAGES, 1, lambda: nn.Conv2d(32, 32, 3)),
    "conv-transpose": (IMAGES, 1, lambda: nn.ConvTranspose2d(32, 32, 2, 2)),
    "pool": (IMAGES, 1, lambda: nn.MaxPool2d(2)),
    "batch-norm": (IMAGES, 1, lambda: nn.BatchNorm2d(32)),
    "layer-norm": (TOKENS, 1, lambda: nn.LayerNorm(256)),
    "activation": (ROWS, 1, nn.GELU),
    "upsample": (IMAGES, 1, lambda: nn.Upsample(56)),
    "embedding": (ROWS[:1], 1, lambda: nn.Embedding(1000, 512)),
    "loss": (ROWS, 2, nn.CrossEntropyLoss),
    "lstm": (TOKENS, 1, lambda: nn.LSTM(256, 256)),
    "gru": (TOKENS, 1, lambda: nn.GRU(256, 256)),
    "attention": (TOKENS, 3, lambda: nn.MultiheadAttention(256, 4)),
    "transformer": (TOKENS, 1, lambda: nn.TransformerEncoderLayer(256, 4, 1024, 0.0)),
}


def layer_case(family: str, training: bool) -> Case:
    shape, copies, make = FAMILIES[family]
    indices = family == "embedding"
    data = torch.randint(1000, shape) if indices else torch.randn(shape, requires_grad=training)
    layer = make().train(training)
    torch.set_grad_enabled(training)

    def step() -> torch.Tensor:
        result = layer(*[data] * copies)
        output = result[0] if isinstance(result, tuple) else result
        if training:
            output.sum().backward()
        return output

    return tensor_case(step)


for name in FAMILIES:
    case(f"layer-{name}-train", "micro")(partial(layer_case, name, True))
    case(f"layer-{name}-infer", "micro")(partial(layer_case, name, False))
