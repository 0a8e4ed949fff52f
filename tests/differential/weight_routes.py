"""Every way to reach a weight's memory. Each route gives a function that fills the weight.

This runs in the harness's worker process, so it does not import torch.
"""

import ctypes
from functools import partial

from harness.data import Handle

WRITERS = []


def by_alias(make):
    def route(binding, model, name, weight):
        alias = make(binding.call, weight)
        return lambda values: binding.call("copy_", alias, values)

    return route


def by_alias_that_is_released(binding, model, name, weight):
    def fill(values):
        alias = binding.call("data", weight)
        binding.call("copy_", alias, values)
        binding.call("release", alias)

    return fill


def by_other_owner(rebind):
    """The weight is moved onto another tensor's memory, as for a flat buffer of parameters."""

    def route(binding, model, name, weight):
        owner = binding.call("clone", weight)
        binding.call(rebind, weight, owner)
        return lambda values: binding.call("copy_", owner, values)

    return route


def by_dlpack(binding, model, name, weight):
    managed = binding.call("tensor_to_dlpack", binding.call("detach", weight))
    alias = Handle("Tensor", binding.call("tensor_from_dlpack", managed))
    return lambda values: binding.call("copy_", alias, values)


def write_bytes(memory, values):
    ctypes.memmove(memory, values.data, len(values.data))


def by_pointer(binding, model, name, weight):
    return partial(write_bytes, binding.info(weight)["data"])


def by_host_memory(binding, model, name, weight):
    dense = binding.read(weight)
    memory = ctypes.create_string_buffer(dense.data, len(dense.data))
    shape = (ctypes.c_int64 * len(dense.shape))(*dense.shape)
    dtype = binding.c.types["ScalarType"]["values"][dense.dtype]
    wrapped = binding.call(
        "tensor_wrap_memory", memory, len(memory), dtype, shape, len(shape), None, -1, None, None
    )
    binding.call("module_register_parameter", model, name, Handle("Tensor", wrapped))
    return partial(write_bytes, memory)


def by_statistics(binding, model, name, weight):
    """Batch norm's schema does not say that it writes its running mean."""

    def fill(values):
        flat = binding.call("view", binding.call("data", weight), [-1])
        batch = binding.call("expand", binding.call("view", values, [1, -1]), [2, -1])
        variance = binding.call("ones_like", flat)
        binding.call("batch_norm", batch, None, None, flat, variance, True, 1.0, 1e-5, False)

    return fill


def over_storage(call, weight):
    empty = call("zeros", [0])
    return call(
        "view_as", call("set__source_Storage", empty, call("tensor_storage", weight)), weight
    )


ROUTES = {
    "itself": by_alias(lambda call, weight: weight),
    "data": by_alias(lambda call, weight: call("data", weight)),
    "set_": by_alias(lambda call, weight: call("set__source_Tensor", call("zeros", [0]), weight)),
    "storage": by_alias(over_storage),
    "unsafe_chunk": by_alias(lambda call, weight: call("unsafe_chunk", weight, 1)[0]),
    "a released alias": by_alias_that_is_released,
    "an owner by set_": by_other_owner("set__source_Tensor"),
    "an owner by data": by_other_owner("set_data"),
    "statistics": by_statistics,
    "DLPack": by_dlpack,
    "pointer": by_pointer,
    "host memory": by_host_memory,
}
# After these the host can write without a call, so the weight is no longer folded.
LENDING = {"DLPack", "pointer", "host memory"}


def open_route(binding, route, model, name):
    """Gives the number for `fill`."""
    weight = binding.call("module_get_parameter", model, name)
    WRITERS.append(ROUTES[route](binding, model, name, weight))
    return len(WRITERS) - 1


def fill(binding, number, values):
    WRITERS[number](values)
