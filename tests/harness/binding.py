"""A small binding: Python data to the typed C functions and back. It does not import torch."""

import ctypes
import importlib
import itertools
from collections import Counter
from ctypes import byref

from harness.data import Dense, Enum, Handle, TorchcError
from harness.native import Native

DEFAULT_LENGTH, NONE_LENGTH = -1, -2
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p)
ENUM_VALUES = {"ScalarType": "dtype", "Layout": "layout", "MemoryFormat": "memory_format"}
ABSENT = object()


class Binding:
    def __init__(self):
        self.c = Native()
        self.ctx = 0
        self.trampolines = []
        self.reset()

    def reset(self):
        self.c.release(self.ctx)
        self.ctx = self.c.context_new()
        self.c.scope_open(self.ctx)

    def run(self, module, function, *arguments):
        """Calls a test's own function here, so that many calls take one message."""
        return getattr(importlib.import_module(module), function)(self, *arguments)

    def check(self):
        kind = self.c.error_get_kind(self.ctx)
        if kind:
            message = self.c.error_message(self.ctx).decode(errors="replace")
            tag = self.c.error_tag(self.ctx)
            self.c.error_clear(self.ctx)
            raise TorchcError(self.enum_name("ErrorKind", kind), message, tag)

    def enum_name(self, type_name, number):
        return next(k for k, v in self.c.types[type_name]["values"].items() if v == number)

    def call(self, name, /, *arguments, **keywords):
        """Calls torchc_<name>. Arguments that are left out take their defaults."""
        function = self.c.functions[f"torchc_{name}"]
        if function["kind"] == "primitive":
            return self.call_primitive(name, function, arguments)
        declared = function["arguments"]
        names = [argument["name"] for argument in declared]
        given = dict(zip(names, arguments, strict=False)) | keywords
        if len(arguments) > len(names) or given.keys() - set(names):
            raise TypeError(f"the arguments do not fit {function['schema']}")
        lowered = [self.ctx]
        for argument in declared:
            lowered += self.lower(argument, given.get(argument["name"], ABSENT))
        cells = [
            self.c.ctype(self.c.types[result["as"]]["c_type"])()
            if result["delivery"] == "written"
            else None
            for result in function["results"]
        ]
        self.check()
        returned = getattr(self.c, name)(*lowered, *(byref(c) for c in cells if c is not None))
        self.check()
        results = []
        for result, cell in zip(function["results"], cells, strict=True):
            if cell is None and len(cells) > 1:
                results.append(given[result["parameter"]])
            else:
                raw = returned if cell is None else getattr(cell, "value", cell)
                results.append(self.lift(result["as"], raw))
        return tuple(results) if len(results) > 1 else next(iter(results), None)

    def call_for_value(self, name, *arguments):
        """Like `call`, but the value that it gives stays a handle."""
        lowered = [self.ctx]
        declared = self.c.functions[f"torchc_{name}"]["arguments"]
        for argument, given in itertools.zip_longest(declared, arguments, fillvalue=ABSENT):
            lowered += self.lower(argument, given)
        returned = getattr(self.c, name)(*lowered)
        self.check()
        return Handle("Value", returned)

    def call_primitive(self, name, function, arguments):
        takes_context = any(p["name"] == "ctx" for p in function["c"]["parameters"])
        lowered = [a.id if isinstance(a, Handle) else a for a in arguments]
        returned = getattr(self.c, name)(*[self.ctx] * takes_context, *lowered)
        self.check()
        return returned

    def lower(self, argument, value):
        """The C arguments for one argument of a schema."""
        type_ = self.c.types[argument["type"]]
        passing = type_["passing"]
        if value is ABSENT:
            if "default" not in argument:
                raise TypeError(f"{argument['name']} is missing")
            if argument.get("list"):
                return [None, DEFAULT_LENGTH]
            if passing == "pointer" and not argument.get("optional"):
                return [None]
            value = argument["default"]
            value = float(value) if value in ("inf", "-inf") and passing == "plain" else value
        if argument.get("list"):
            if value is None:
                return [None, NONE_LENGTH]
            items = value if isinstance(value, list | tuple) else [value]
            item_type = "const char*" if type_["c_type"] == "char" else type_["c_type"]
            array = self.c.ctype(item_type) * len(items)
            return [array(*(self.lower_item(type_, item) for item in items)), len(items)]
        if value is None and (argument.get("optional") or type_["name"] != "Value"):
            return [0 if passing == "handle" else None]
        item = self.lower_item(type_, value)
        if type_["name"] == "Scalar":
            return [byref(item)]
        if argument.get("optional") and passing in ("plain", "enum"):
            return [byref(self.c.ctype(type_["c_type"])(item))]
        return [item]

    def lower_item(self, type_, value):
        name = type_["name"]
        if name == "Value":
            return self.value(value)
        if isinstance(value, Enum):
            value = value.name
        if type_["passing"] == "handle":
            return 0 if value is None else self.handle(value).id
        if type_["passing"] == "enum":
            return type_["values"][value] if isinstance(value, str) else value
        if name == "Scalar":
            return self.scalar(value)
        return value.encode() if type_["c_type"] == "char" else value

    def handle(self, value):
        """A handle as it is; or a new tensor, options (from a dict) or callback."""
        if isinstance(value, Handle):
            return value
        if isinstance(value, Dense):
            return self.tensor(value)
        if isinstance(value, dict):
            return self.call("options_new", **value)
        if callable(value):
            return self.callback(value)
        return self.call("tensor_from_number", value)

    def scalar(self, number):
        kinds = self.c.types["ScalarKind"]["values"]
        make = self.c.ctype("torchc_scalar")
        if isinstance(number, bool):
            return make(kinds["bool"], number)
        if isinstance(number, int):
            return make(kinds["uint" if number >= 2**63 else "int"], number)
        kind = kinds["complex" if isinstance(number, complex) else "float"]
        return make(kind, 0, number.real, number.imag)

    def lift(self, type_name, raw):
        passing = self.c.types[type_name]["passing"]
        if passing == "handle" and raw == 0:
            return None
        if type_name == "Value":
            return self.unpack(raw)
        if passing == "handle":
            return Handle(type_name, raw)
        if passing == "enum":
            return Enum(type_name, self.enum_name(type_name, raw))
        if type_name != "Scalar":
            return raw
        return {
            "bool": bool(raw.integer),
            "int": raw.integer,
            "uint": raw.integer % 2**64,
            "float": raw.real,
            "complex": complex(raw.real, raw.imag),
        }[self.enum_name("ScalarKind", raw.kind)]

    def value(self, data):
        """The id of a value that holds Python `data`."""
        c, ctx = self.c, self.ctx

        def values(items):
            return (ctypes.c_uint64 * len(items))(*map(self.value, items)), len(items)

        match data:
            case Handle(type="Value"):
                return data.id
            case None:
                return c.value_none(ctx)
            case bool() | int() | float() | complex():
                return c.value_from_scalar(ctx, byref(self.scalar(data)))
            case str():
                return c.value_from_text(ctx, data.encode(), len(data.encode()))
            case bytes():
                return c.value_from_bytes(ctx, data, len(data))
            case Enum():
                make = getattr(c, f"value_from_{ENUM_VALUES.get(data.type, 'device')}")
                return make(ctx, self.lower_item(self.c.types[data.type], data))
            case list():
                return c.value_list(ctx, *values(data))
            case tuple():
                return c.value_tuple(ctx, *values(data))
            case Counter():
                return c.value_to_counter(ctx, self.value(dict(data)))
            case dict():
                return c.value_dict(ctx, *values(data.keys()), *values(data.values()))
        return c.value_from_handle(ctx, self.handle(data).id)

    def unpack(self, value_id):
        """Python data from a value. Tensors and objects stay handles."""
        c, ctx, value = self.c, self.ctx, Handle("Value", value_id)
        kind = self.call("value_get_kind", value).name
        if kind == "none":
            return None
        if kind in ("tensor", "object"):
            return Handle(kind.title(), c.value_to_handle(ctx, value_id))
        if kind in ENUM_VALUES.values():
            return self.call(f"value_to_{kind}", value)
        if kind in ("string", "bytes", "device"):
            data = self.data(value_id)
            if kind == "device":
                return Enum("Device", data.decode())
            return data.decode() if kind == "string" else data
        if kind not in ("list", "tuple", "dict"):
            return self.call("value_to_scalar", value)
        places = range(self.call("value_length", value))
        items = [self.unpack(c.value_at(ctx, value_id, place)) for place in places]
        if kind != "dict":
            return items if kind == "list" else tuple(items)
        entries = {self.unpack(c.value_key_at(ctx, value_id, p)): items[p] for p in places}
        return Counter(entries) if self.call("value_is_counter", value) else entries

    def data(self, value_id):
        size = ctypes.c_size_t()
        function = self.c.value_data
        function.restype = ctypes.c_void_p
        address = function(self.ctx, value_id, byref(size))
        self.check()
        return ctypes.string_at(address, size.value)

    def from_memory(self, data, dtype, shape):
        number = self.c.types["ScalarType"]["values"][dtype]
        sizes = (ctypes.c_int64 * len(shape))(*shape)
        made = self.call("tensor_from_memory", data, len(data), number, sizes, len(shape), 0)
        return Handle("Tensor", made)

    def storage(self, data):
        return self.call("tensor_storage", self.from_memory(data, "uint8", (len(data),)))

    def view(self, storage, dtype, shape, strides, offset):
        tensor = self.call("empty_memory_format", [0], options={"dtype": dtype})
        return self.call(
            "set__source_Storage_storage_offset", tensor, storage, offset, shape, strides
        )

    def tensor(self, dense):
        if dense.strides is None:
            tensor = self.from_memory(dense.data, dense.dtype, dense.shape)
        else:
            layout = (dense.shape, dense.strides, dense.offset)
            tensor = self.view(self.storage(dense.data), dense.dtype, *layout)
        return self.call("requires_grad_", tensor) if dense.requires_grad else tensor

    def info(self, tensor, function="tensor_get_info"):
        info = self.c.ctype("torchc_tensor_info")()
        self.call(function, tensor, byref(info))
        fields = {name: getattr(info, name) for name, _ in info._fields_}
        return fields | {
            "dtype": self.enum_name("ScalarType", info.dtype),
            "layout": self.enum_name("Layout", info.layout),
            "device": info.device.decode(),
            "shape": tuple(info.shape[: info.rank]),
            "strides": tuple(info.strides[: info.rank]),
        }

    def read(self, tensor, info=None):
        info = info or self.info(tensor, "tensor_describe")
        buffer = ctypes.create_string_buffer(info["numel"] * info["element_size"])
        dtype = self.c.types["ScalarType"]["values"][info["dtype"]]
        self.call("tensor_read", tensor, dtype, buffer, len(buffer))
        return Dense(buffer.raw, info["dtype"], info["shape"])

    def index(self, name, tensor, index, *value):
        """get_item, set_item or set_item_Scalar, with what Python takes between brackets."""
        kinds, make = self.c.types["IndexKind"]["values"], self.c.ctype("torchc_index_item")

        def item(part):
            if part is None or part is Ellipsis:
                return make(kinds["new_axis" if part is None else "ellipsis"])
            if isinstance(part, int):
                return make(kinds["bool" if isinstance(part, bool) else "integer"], start=part)
            if not isinstance(part, slice):
                return make(kinds["tensor"], tensor=self.handle(part).id)
            present = (part.start is not None, part.stop is not None)
            step = 1 if part.step is None else part.step
            return make(kinds["slice"], *present, part.start or 0, part.stop or 0, step)

        parts = index if isinstance(index, tuple) else (index,)
        items = (make * len(parts))(*map(item, parts))
        value = [byref(self.scalar(v)) if "Scalar" in name else self.handle(v) for v in value]
        result = self.call(f"tensor_{name}", self.handle(tensor), items, len(parts), *value)
        return None if value else Handle("Tensor", result)

    def callback(self, function):
        def trampoline(ctx, arguments, _user_data):
            outer, self.ctx = self.ctx, ctx
            try:
                self.c.scope_open(ctx)
                return self.value(function(*self.unpack(arguments)))
            except Exception as error:
                kind = self.c.types["ErrorKind"]["values"][getattr(error, "kind", "runtime")]
                self.c.error_set(ctx, kind, str(error).encode(), getattr(error, "tag", 0))
                return 0
            finally:
                self.ctx = outer

        self.trampolines.append(CALLBACK(trampoline))
        return Handle("Callback", self.call("callback_new", self.trampolines[-1], None, None))
