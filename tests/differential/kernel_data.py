"""Data whose scales differ so much that one element's rounding would swamp another's value."""

import math

import torch


def some(shape, share):
    return torch.rand(shape) < share


def filled(value):
    def make(shape):
        data = torch.randn(shape)
        data[..., : shape[-1] // 3] = value
        return data

    return make


def with_one(value):
    def make(shape):
        data = torch.randn(shape)
        data.view(-1)[torch.randint(data.numel(), ())] = value
        return data

    return make


FINITE = {
    "normal": torch.randn,
    "fill of -9999": filled(-9999),
    "fill of 1e9": filled(1e9),
    "hot pixel": with_one(1e12),
    "sparse": lambda shape: torch.randn(shape) * some(shape, 0.02),
    "offset": lambda shape: torch.rand(shape) * 20 + 2000,
    "denormal": lambda shape: torch.randn(shape) * 1e-40,
    "many scales": lambda shape: torch.randn(shape) * 10 ** (torch.rand(shape) * 24 - 16),
}
KINDS = FINITE | {"infinity": with_one(math.inf), "NaN": with_one(math.nan)}


def one_ill(pick, kind, *shapes):
    """Tensors of these shapes. One is of that kind, and the rest are normal."""
    ill = pick(range(len(shapes)))
    return [(KINDS[kind] if at == ill else torch.randn)(shape) for at, shape in enumerate(shapes)]
