"""The conformance suite's cases, with their tensors on the GPU."""

from dataclasses import replace

import pytest
import torch
from conformance import plan, recorded
from conformance.cases import SEED, Buffer, Made, Seeded, View, leaves
from conformance.compare import differences
from conformance.overloads import find
from conformance.refusals import is_refusal
from conformance.stock import expect
from harness.channel import map_leaves
from harness.data import Enum

# A failed assertion in a kernel ends all use of the GPU, so operators that index are left out.
FAMILIES = """
    abs add addmm amax argmax avg_pool2d baddbmm bmm cat clamp conv1d conv2d cumsum div elu eq exp
    fft_fft flip gelu group_norm layer_norm leaky_relu lerp linalg_det linalg_norm linear log
    log_softmax logsumexp matmul max max_pool2d mean min mm mse_loss mul neg permute pow prod relu
    roll rsqrt sigmoid silu sin softmax softplus sqrt stack std sub sum tanh tril var where
""".split()  # noqa: SIM905


def moved(leaf):
    if not isinstance(leaf, View):
        return leaf
    where = {"device": Enum("Device", "cuda"), "dtype": Enum("ScalarType", leaf.dtype)}
    return Made("to.device", {"self": leaf, **where})


@pytest.fixture(scope="module")
def cases():
    return recorded.record(plan.SEEDED)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", FAMILIES)
def test_results_and_gradients_equal_pythons(lib, cases, family):
    compared = 0
    for case in (
        c for name in cases if name.split(".")[0].rstrip("_") == family for c in cases[name]
    ):
        if any(isinstance(leaf, Buffer | Made | Seeded) for leaf in leaves(case.arguments)):
            continue
        on_cpu = expect(case)
        if on_cpu is None or on_cpu.error:
            continue
        differentiated = (
            ("self",)
            if case.dtype == "float32"
            and getattr(case.arguments.get("self"), "dtype", None) == "float32"
            and not find(case.overload).in_place
            and not find(case.overload).outs
            else ()
        )
        on_gpu = replace(
            case, arguments=map_leaves(case.arguments, moved), differentiated=differentiated
        )
        torch.cuda.manual_seed(SEED)
        expected = expect(on_gpu)
        (actual,) = lib.request("run", "conformance.library", "replay", [on_gpu])
        if not is_refusal(find(case.overload), actual):
            assert next(differences(actual, expected), None) is None, on_gpu
            compared += 1
    assert compared > 0
