"""Records one operator with a sample's values, and replays it with others.

This runs in the harness's worker process, so it does not import torch.
"""

from dataclasses import replace

from conformance.cases import SEED, Buffer, View, build, leaves
from conformance.library import Library
from harness.channel import map_leaves
from harness.data import TorchcError

REFUSAL = "cannot be captured"


def reversed_values(side, arguments):
    """The same values in another order suit most operators as well as the sample's do."""
    buffers = {}

    def reverse(leaf):
        if not isinstance(leaf, View):
            return leaf
        size = side.call("empty.memory_format", {"size": [0], "dtype": leaf.dtype})[0]
        size, data = side.binding.call("tensor_element_size", size), leaf.buffer.data
        elements = [data[start : start + size] for start in range(0, len(data), size)]
        buffer = buffers.setdefault(leaf.buffer, Buffer(b"".join(reversed(elements))))
        return replace(leaf, buffer=buffer)

    return map_leaves(arguments, reverse)


def make_step(side, case, template, is_differentiated):
    call = side.binding.call

    def step(*tensors):
        sources, given = [], iter(tensors)

        def place(leaf):
            if not side.is_tensor(leaf):
                return leaf
            tensor = next(given)
            if is_differentiated and call("is_floating_point", tensor):
                sources.append(tensor := call("requires_grad_", call("detach", tensor)))
            return tensor

        results = leaves(side.call(case.overload, map_leaves(template, place)))
        outputs = [each for each in results if side.is_tensor(each) and side.tracked(each)]
        if outputs:
            weights = [call("randn_like", output) for output in outputs]
            results += side.gradients(outputs, sources, weights)
        return results

    return step


def last_outcome(side, case, is_differentiated, is_captured):
    """Of two calls with the sample and one with its values reversed: bytes, or an error."""
    step = make_step(side, case, build(side, case.arguments, {}), is_differentiated)
    capture = side.binding.call("capture_new", step)
    try:
        for arguments in (case.arguments, case.arguments, reversed_values(side, case.arguments)):
            tensors = list(filter(side.is_tensor, leaves(build(side, arguments, {}))))
            side.seed(SEED)
            results = (
                side.binding.call("capture_run", capture, tensors)
                if is_captured
                else step(*tensors)
            )
    except TorchcError as error:
        return error, 0
    seen = [side.binding.read(each) if side.is_tensor(each) else each for each in results + tensors]
    return repr(seen), side.binding.call("capture_stats", capture)["replays"]


def compare(binding, case, is_differentiated):
    """One word for how it went, or else the difference."""
    side = Library(binding)
    try:
        expected, _ = last_outcome(side, case, is_differentiated, False)
        if isinstance(expected, TorchcError):
            return "invalid"
        actual, replays = last_outcome(side, case, is_differentiated, True)
        if actual == expected:
            return "replayed" if replays else "run"
        if isinstance(actual, TorchcError) and (
            REFUSAL in actual.message or "must be dense" in actual.message
        ):
            return "refused"
        if last_outcome(side, case, is_differentiated, False)[0] != expected:
            return "invalid"
        return f"{actual!s:.300} differs from {expected:.300}"
    finally:
        binding.reset()
