"""On the stand-in for CUDA, a call must launch what Python's does, on the same device."""

import pytest
from conformance.compare import differences
from conformance.launches import observe_launches
from conformance.on_gpu import FAMILIES, cases_on
from conformance.overloads import find
from conformance.refusals import is_refusal
from conformance.stock import Stock

# cuDNN, cuFFT, cuSOLVER, scans and kernels that are compiled on first use need a real driver.
NEED_A_DRIVER = {"conv1d", "conv2d", "cumsum", "fft_fft", "linalg_det", "linalg_norm", "prod"}
FAMILIES = [*sorted(set(FAMILIES) - NEED_A_DRIVER), "copy", "fill", "zero"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", FAMILIES)
def test_launches_and_results_shapes_equal_pythons(lib, family):
    compared = 0
    for case in cases_on("cuda:1", family):
        expected, launches = observe_launches(Stock(), case)
        actual, our_launches = lib.request("run", "conformance.launches", "replay", case)
        if not expected.error and not is_refusal(find(case.overload), actual):
            assert next(differences(actual, expected, by_value=False), None) is None, case
            assert our_launches == launches, case
            compared += 1
    assert compared > 0
