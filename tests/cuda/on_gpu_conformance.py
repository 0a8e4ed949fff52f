"""The conformance suite's cases, with their tensors on the GPU."""

import pytest
import torch
from conformance.cases import SEED
from conformance.compare import differences
from conformance.on_gpu import FAMILIES, cases_on
from conformance.overloads import find
from conformance.refusals import is_refusal
from conformance.stock import expect


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", FAMILIES)
def test_results_and_gradients_equal_pythons(lib, family):
    compared = 0
    for case in cases_on("cuda", family):
        torch.cuda.manual_seed(SEED)
        expected = expect(case)
        (actual,) = lib.request("run", "conformance.library", "replay", [case])
        if not is_refusal(find(case.overload), actual):
            assert next(differences(actual, expected), None) is None, case
            compared += 1
    assert compared > 0
