"""A captured step leaves the same bytes everywhere as the step itself does."""

import pytest
from differential.captured_programs import UNREPLAYABLE, plan
from differential.extent import seeds


@pytest.mark.parametrize("seed", seeds(150, 5000))
def test_a_random_step(lib, seed):
    program, calls = plan(seed)
    expected, _ = lib.request("run", "differential.captured_programs", "run", seed, False)
    actual, replays = lib.request("run", "differential.captured_programs", "run", seed, True)
    for call, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        assert ours == theirs, (program, calls[: call + 1])
    assert (replays == 0) == any(name in UNREPLAYABLE for name, *_ in program), program
