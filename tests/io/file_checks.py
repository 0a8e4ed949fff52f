"""Comparing what libtorchc loaded with what Python holds."""

import numpy as np
import torch
from harness.errors import fails


def bits(tensor):
    plain = tensor.detach().resolve_conj().resolve_neg()
    return plain.clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8).tolist()


def described(data):
    """Nested data in a form that == compares exactly: types, order and bits."""
    if isinstance(data, np.ndarray | np.generic):
        if data.dtype.kind in "USO" or isinstance(data, np.generic):
            return described(data.tolist())
        return described(torch.from_numpy(data.astype(data.dtype.newbyteorder("="), order="C")))
    if isinstance(data, torch.Tensor):
        if data.is_quantized:
            return data.dtype, data.qscheme(), described(data.dequantize())
        if data.layout != torch.strided:
            coalesced = data.is_sparse and data.is_coalesced()
            return data.layout, coalesced, described(data.to_dense())
        return data.dtype, tuple(data.shape), bits(data)
    if isinstance(data, dict):
        return "dict", [(described(key), described(item)) for key, item in data.items()]
    if isinstance(data, list | tuple):
        return isinstance(data, list), [described(item) for item in data]
    return type(data), data


def assert_same(lib, loaded, expected):
    assert described(lib.read(loaded)) == described(expected)


def refusal(call, *arguments, kind="value", **keywords):
    """The message of the error that the call must raise."""
    with fails(kind) as caught:
        call(*arguments, **keywords)
    return caught.value.message
