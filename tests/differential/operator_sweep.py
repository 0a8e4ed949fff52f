"""Every operator with a sample of PyTorch's is replayed right on other values, or refused."""

import re
from collections import Counter

import pytest
from conformance import plan, recorded
from conformance.cases import Made, Seeded, leaves

OUTCOMES = {"replayed", "run", "refused", "invalid"}
# Their results hold whatever was in the memory.
UNINITIALIZED = re.compile("empty|resize")


@pytest.mark.filterwarnings("ignore")
def test_every_operator(lib):
    outcomes, faults = Counter(), {}
    for name, cases in recorded.record(plan.SEEDED).items():
        for case in cases:
            is_plain = not any(isinstance(each, Made | Seeded) for each in leaves(case.arguments))
            if UNINITIALIZED.search(name) or not is_plain or case.dtype != cases[0].dtype:
                continue
            for is_differentiated in (False, True):
                outcome = lib.request(
                    "run", "differential.captured_operators", "compare", case, is_differentiated
                )
                if outcome in OUTCOMES:
                    outcomes[outcome] += 1
                else:
                    faults[name, is_differentiated] = outcome
    print(outcomes)
    assert not faults, "\n".join(f"{key}: {fault}" for key, fault in faults.items())
    assert outcomes["replayed"] > 10 * (outcomes["run"] + outcomes["refused"])
