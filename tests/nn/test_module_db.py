"""PyTorch's own samples for its modules."""

import pytest
import torch
from harness.data import TorchcError
from nn.replay import FULL, SEED, construct, replay_module, some
from torch.testing._internal.common_modules import module_db

MODULES = [info for info in module_db if not info.is_lazy]
REFUSING = [info for info in MODULES if info.module_error_inputs_func]
DTYPES = [torch.float64, torch.float32] if FULL else [torch.float64]


def samples(make, info, dtype):
    torch.manual_seed(SEED)
    is_recurrent = issubclass(info.module_cls, torch.nn.RNNBase)
    extra = {"with_packed_sequence": True} if is_recurrent else {}
    return make(info, device="cpu", dtype=dtype, requires_grad=True, training=True, **extra)


def given(call):
    return call.args, call.kwargs


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("info", MODULES, ids=lambda info: info.name)
def test_a_module_matches_python(lib, info, dtype):
    every = samples(info.module_inputs_func, info, dtype)
    # Samples that ask for chunking repeat the others.
    unchunked = [each for each in every if each.constructor_input.kwargs.get("options") is None]
    chosen = some(unchunked, info.name, 3)
    assert chosen
    for sample in chosen:
        lib.reset()
        made_with, called_with = given(sample.constructor_input), given(sample.forward_input)
        if info.module_cls is torch.nn.Identity:
            made_with = (), {}
        try:
            replay_module(lib, info.module_cls, made_with, called_with, dtype)
        except Exception as error:
            error.add_note(f"{sample.desc}: {made_with}")
            raise


@pytest.mark.parametrize("info", REFUSING, ids=lambda info: info.name)
def test_what_python_refuses_is_refused(lib, info):
    for refused in samples(info.module_error_inputs_func, info, torch.float32):
        sample = refused.module_error_input
        if refused.error_type is TypeError and sample.forward_input is None:
            continue  # an option of the wrong type cannot be written in C
        # A LookupError means that no schema takes those options.
        with pytest.raises((TorchcError, LookupError)):
            module = construct(lib, info.module_cls, *given(sample.constructor_input))
            if sample.forward_input is not None:
                lib.module_call(module, *given(sample.forward_input))
