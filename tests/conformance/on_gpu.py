"""The suite's cases, with their tensors moved to a GPU."""

from dataclasses import replace
from functools import cache

from harness.channel import map_leaves
from harness.data import Enum

from conformance import plan, recorded
from conformance.cases import Buffer, Made, Seeded, View, leaves
from conformance.overloads import find
from conformance.stock import expect

# A failed assertion in a kernel ends all use of the GPU, so operators that index are left out.
FAMILIES = """
    abs add addmm amax argmax avg_pool2d baddbmm bmm cat clamp conv1d conv2d cumsum div elu eq exp
    fft_fft flip gelu group_norm layer_norm leaky_relu lerp linalg_det linalg_norm linear log
    log_softmax logsumexp matmul max max_pool2d mean min mm mse_loss mul neg permute pow prod relu
    roll rsqrt sigmoid silu sin softmax softplus sqrt stack std sub sum tanh tril var where
""".split()  # noqa: SIM905


def moved(case, device):
    def move(leaf):
        if not isinstance(leaf, View):
            return leaf
        where = {"device": Enum("Device", device), "dtype": Enum("ScalarType", leaf.dtype)}
        return Made("to.device", {"self": leaf, **where})

    return replace(case, arguments=map_leaves(case.arguments, move))


def can_differentiate(case):
    overload = find(case.overload)
    is_float = case.dtype == getattr(case.arguments.get("self"), "dtype", None) == "float32"
    return is_float and not overload.in_place and not overload.outs


@cache
def seeded_cases():
    return recorded.record(plan.SEEDED)


def cases_on(device, family):
    """Those of the family that work on the CPU, without a gradient and with one."""
    cases = seeded_cases()
    for name in (name for name in cases if name.split(".")[0].rstrip("_") == family):
        for case in cases[name]:
            if any(isinstance(leaf, Buffer | Made | Seeded) for leaf in leaves(case.arguments)):
                continue
            on_cpu = expect(case)
            if on_cpu is None or on_cpu.error:
                continue
            yield replace(moved(case, device), differentiated=())
            if can_differentiate(case):
                yield replace(moved(case, device), differentiated=("self",))
