"""A live handle of each kind, found from api.json alone, so that a new kind needs no edit here."""

import os

from harness.data import Handle, TorchcError
from harness.loopback import LOOPBACK, free_port

# A process group of one, which this process serves.
BY_NAME = {"address": LOOPBACK, "port": free_port(), "rank": 0}
BY_TYPE = {"int": 1, "SymInt": 1, "float": 0.5, "bool": False, "str": "specimen", "Device": "cpu"}


def find_specimens(binding):
    os.environ.pop("MASTER_ADDR", None)
    leaf = binding.call("requires_grad_", binding.call("ones", [2, 2]))
    found = {
        "Context": Handle("Context", binding.c.context_new()),
        "Tensor": leaf,
        "Value": Handle("Value", binding.value([leaf])),
        "Callback": binding.callback(lambda *_: None),
    }
    makers = [
        function
        for function in binding.c.functions.values()
        if len(function.get("results", ())) == 1
        and binding.c.types[function["results"][0]["as"]]["passing"] == "handle"
    ]
    # One kind can need another, as a scheduler needs an optimizer.
    count = 0
    while count < len(found):
        count = len(found)
        for function in makers:
            kind = function["results"][0]["as"]
            if kind not in found and (made := try_to_make(binding, function, BY_TYPE | found)):
                found[kind] = made
    return {binding.c.types[kind]["c_type"]: handle.id for kind, handle in found.items()}


def try_to_make(binding, function, by_type):
    needed = [argument for argument in function["arguments"] if "default" not in argument]
    if any(argument["type"] not in by_type for argument in needed):
        return None
    given = {item["name"]: BY_NAME.get(item["name"], by_type[item["type"]]) for item in needed}
    try:
        return binding.call(function["symbol"].removeprefix("torchc_"), **given)
    except TorchcError:
        return None
