"""OpenMP may grant fewer threads than it is asked for."""

import pytest
import torch
from threads.scenes import GNU, play

STANDARD_LIMITS = [
    ({}, 4),
    ({"OMP_THREAD_LIMIT": "1"}, 1),
    ({"OMP_THREAD_LIMIT": "3"}, 3),
    ({"OMP_DYNAMIC": "true"}, 4),
    ({"OMP_MAX_ACTIVE_LEVELS": "0"}, 1),
    ({"OMP_MAX_ACTIVE_LEVELS": "2", "OMP_THREAD_LIMIT": "4"}, 4),
]
LLVM_LIMITS = [
    ({"KMP_DEVICE_THREAD_LIMIT": "5"}, 1),
    ({"KMP_ALL_THREADS": "2"}, 1),
    ({"KMP_LIBRARY": "serial"}, 1),
]
CASES = STANDARD_LIMITS + [(limit | GNU, count) for limit, count in STANDARD_LIMITS] + LLVM_LIMITS


def name(value):
    return "-".join(value) if isinstance(value, dict) else None


def check(lines, count):
    *outcomes, used = lines
    assert (set(outcomes), int(used)) == ({"right"}, count)


@pytest.mark.parametrize(("environment", "count"), CASES, ids=name)
def test_a_chosen_count_is_cut_to_what_is_granted(environment, count):
    check(play("linked", "ask-for-threads", "4", **environment), count)


@pytest.mark.parametrize("runtime", [{}, GNU], ids=name)
def test_the_default_count_is_cut_too(runtime):
    limits = {"OMP_NUM_THREADS": "2", "MKL_NUM_THREADS": "2", "OMP_THREAD_LIMIT": "1"}
    check(play("linked", "ask-for-threads", "0", **limits, **runtime), 1)


def weight_gradient(images):
    output, weight = torch.ones(8, 32, 16, 16), torch.ones(32, 16, 5, 5)
    wanted = [False, True, False]
    return torch.ops.aten.convolution_backward(
        output, images, weight, None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1, wanted
    )[1]


class Forking(torch.nn.Module):
    def forward(self, images):
        return torch.jit.wait(torch.jit.fork(weight_gradient, images))


@pytest.mark.filterwarnings("ignore:.*is deprecated")
@pytest.mark.parametrize("runtime", [{}, GNU], ids=name)
@pytest.mark.parametrize("limit", [{"OMP_DYNAMIC": "true"}, {"OMP_THREAD_LIMIT": "3"}], ids=name)
def test_libtorchs_own_threads_get_what_they_ask_for(tmp_path, limit, runtime):
    torch.jit.script(Forking()).save(tmp_path / "forking.pt")
    assert play("linked", "model", tmp_path / "forking.pt", **limit, **runtime) == ["2048"]
