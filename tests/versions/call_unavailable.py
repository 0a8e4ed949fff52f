"""Calls each stable function that this build marks as unavailable; prints the errors as JSON."""

import json

from harness.binding import Binding
from harness.data import TorchcError, api


def error_of(binding, symbol):
    function = getattr(binding.c, symbol.removeprefix("torchc_"))
    function(binding.ctx, *(zero() for zero in function.argtypes[1:]))
    try:
        binding.check()
    except TorchcError as error:
        return error.kind, error.message
    return None, None


if __name__ == "__main__":
    binding = Binding()
    symbols = [f["symbol"] for f in api()["functions"] if f["stable"] and "unavailable" in f]
    print(json.dumps({symbol: error_of(binding, symbol) for symbol in symbols}))
