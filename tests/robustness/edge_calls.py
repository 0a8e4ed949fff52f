"""Makes one call of a typed C function from the plain data of edge_values.py."""

import ctypes
import math
import mmap
import os
import struct
from functools import cache

from harness.binding import NONE_LENGTH, Binding
from harness.data import BUILD

PROBES = BUILD / "lib/libtorchc_test_probes.so"
CODES = {
    "bool": "?",
    "uint8": "B",
    "int8": "b",
    "int32": "i",
    "int64": "q",
    "uint64": "Q",
    "float16": "e",
    "bfloat16": "f",
    "float32": "f",
    "float64": "d",
    "complex64": "f",
}
FENCES, FENCE_BYTES = 48, 2 * mmap.PAGESIZE


@cache
def elements(dtype, count, fill):
    code = CODES[dtype]
    if code in "efd":
        special = {"lowest": -math.inf, "highest": math.inf, "nan": math.nan}
    else:
        span = 2 ** (8 * struct.calcsize(code))
        lowest = -span // 2 if code.islower() else 0
        special = {"lowest": lowest, "highest": lowest + span - 1, "nan": 100}
    cycle = {"ramp": (1, 2, 3, 5, 4), "mixed": (1, "nan", 0, "lowest", -1, "highest")}
    numbers = [special.get(item, item) for item in cycle.get(fill, (fill,))]
    if code.isupper():
        numbers = [abs(number) for number in numbers]
    count *= 2 if dtype == "complex64" else 1
    data = struct.pack(f"{count}{code}", *(numbers * count)[:count])
    if dtype == "bfloat16":
        return b"".join(data[start + 2 : start + 4] for start in range(0, len(data), 4))
    return data


@cache
def ints(numbers):
    return (ctypes.c_int64 * len(numbers))(*numbers), len(numbers)


class Caller(Binding):
    """Inputs end at a page that cannot be touched, so an overrun is a crash and not luck."""

    def __init__(self):
        super().__init__()
        self.call("runtime_set_thread_count", 1)
        assert ctypes.CDLL(str(PROBES)).install_fenced_allocator()
        self.dtypes = self.c.types["ScalarType"]["values"]
        self.layouts = self.c.types["Layout"]["values"]
        self.memory = mmap.mmap(-1, FENCES * (FENCE_BYTES + mmap.PAGESIZE), mmap.MAP_PRIVATE)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.fences = [
            start + index * (FENCE_BYTES + mmap.PAGESIZE) + FENCE_BYTES for index in range(FENCES)
        ]
        for fence in self.fences:
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence), mmap.PAGESIZE, 0) == 0
        self.used = 0
        self.results = [(ctypes.c_uint64 * 8)() for _ in range(16)]
        self.inputs, self.written = [], []

    def takes(self, _function):
        return True

    def attempt(self, function, values):
        """The call's error message, or b"". It prints if a failure has changed a shape."""
        c, ctx = self.c, self.ctx
        c.scope_open(ctx)
        lowered = self.lower_all(function, values)
        shapes = [self.shape_of(tensor) for tensor in self.written]
        self.invoke(function, lowered)
        message = c.error_message(ctx)
        c.error_clear(ctx)
        if message and shapes != [self.shape_of(tensor) for tensor in self.written]:
            os.write(2, b"a failed call has changed a shape")
        c.scope_close(ctx)
        return message

    def shape_of(self, tensor):
        info = self.c.ctype("torchc_tensor_info")()
        self.c.tensor_get_info(self.ctx, tensor, ctypes.byref(info))
        self.c.error_clear(self.ctx)
        return info.shape[: info.rank], info.strides[: info.rank], info.storage_offset

    def lower_all(self, function, values):
        self.used, self.inputs, self.written = 0, [], []
        lowered = [self.ctx]
        for argument, value in zip(function["arguments"], values, strict=True):
            lowered += self.edge_argument(argument, value)
        return lowered

    def invoke(self, function, lowered):
        """What the function returns. Any other results are in `results`."""
        count = len(function["c"]["parameters"])
        lowered = lowered + self.results[: max(count - len(lowered), 0)]
        self.c.random_manual_seed(self.ctx, 0)
        result = getattr(self.c, function["symbol"].removeprefix("torchc_"))(*lowered[:count])
        if lowered[count:]:
            return self.c.module_forward(self.ctx, result, lowered[count])
        return result

    def edge_argument(self, argument, value):
        if value is None:
            return [None, NONE_LENGTH] if argument.get("list") else self.lower(argument, None)
        written = argument.get("written", False)
        match argument["type"]:
            case "Tensor" if argument.get("list"):
                handles = [self.edge_tensor(*item, written) for item in value]
                return [(ctypes.c_uint64 * len(value))(*handles), len(value)]
            case "Tensor":
                return [self.edge_tensor(*value, written)]
            case "Storage":
                return [self.c.tensor_storage(self.ctx, self.edge_tensor(*value, True))]
            case "Options":
                dtype = ctypes.byref(ctypes.c_int32(self.dtypes[value[0]]))
                layout = ctypes.byref(ctypes.c_int32(self.layouts[value[1]]))
                return [self.c.options_new(self.ctx, dtype, None, layout, False, False)]
        return self.lower(argument, value)

    def edge_tensor(self, dtype, shape, fill, form, written):
        c, ctx = self.c, self.ctx
        stored = (1,) * len(shape) if form == "expanded" else shape
        stored = stored[::-1] if form == "transposed" else stored
        data = elements(dtype, math.prod(stored), fill)
        layout = (len(data), self.dtypes[dtype], *ints(stored))
        # Memory of the host's cannot be resized, as an `out` of another shape must be.
        if (written and form != "expanded") or not 0 < len(data) <= FENCE_BYTES:
            tensor = c.tensor_from_memory(ctx, data, *layout, 0)
        else:
            address = self.fences[self.used] - len(data)
            self.used += 1
            ctypes.memmove(address, data, len(data))
            tensor = c.tensor_wrap_memory(ctx, address, *layout, None, -1, None, None)
        if form != "plain":
            # A form that this dtype or shape cannot take leaves the tensor plain.
            tensor = self.convert(tensor, shape, form) or tensor
            c.error_clear(ctx)
        self.inputs.append(tensor)
        self.written += [tensor] * written
        return tensor

    def convert(self, tensor, shape, form):
        c, ctx = self.c, self.ctx
        match form:
            case "transposed":
                return c.permute(ctx, tensor, *ints(tuple(reversed(range(len(shape))))))
            case "expanded":
                return c.expand(ctx, tensor, *ints(shape), False)
            case "grad":
                return c.requires_grad_(ctx, tensor, True)
            case "coo":
                return c.to_sparse_sparse_dim(ctx, tensor, len(shape))
            case "csr":
                return c.to_sparse_csr(ctx, tensor, None)
            case "csc":
                return c.to_sparse_csc(ctx, tensor, None)
            case "bsr":
                return c.to_sparse_bsr(ctx, tensor, *ints((1, 1)), None)
            case "bsc":
                return c.to_sparse_bsc(ctx, tensor, *ints((1, 1)), None)
            case "quantized":
                return c.quantize_per_tensor(ctx, tensor, 0.5, 1, self.dtypes["quint8"])
        return c.to_mkldnn(ctx, tensor, None)
