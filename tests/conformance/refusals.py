"""Calls that torchc refuses on purpose, because PyTorch gets them wrong without a word."""

# By operator, the cause that torchc's message gives.
REFUSALS = {
    # PyTorch ignores the strides of `noise`, so the noise that it keeps for the gradient is wrong.
    "rrelu_with_noise": "noise must be dense",
}


def is_refusal(overload, outcome):
    cause = REFUSALS.get(overload.base.rstrip("_"))
    return cause is not None and outcome.error == "runtime" and cause in outcome.message
