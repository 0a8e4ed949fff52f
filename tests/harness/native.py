"""libtorchc's functions and structs as ctypes, with nothing converted."""

import ctypes

from harness.data import LIBRARY, api

PLAIN = {
    "void": None,
    "bool": ctypes.c_bool,
    "char": ctypes.c_char,
    "double": ctypes.c_double,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "const char*": ctypes.c_char_p,
}


class Native:
    """`native.relu(ctx, id)` is `torchc_relu`. Handles are integers."""

    def __init__(self, path=LIBRARY):
        self.dll = ctypes.CDLL(str(path))
        self.functions = {function["symbol"]: function for function in api()["functions"]}
        self.types = {type_["name"]: type_ for type_ in api()["types"]}
        self.ctypes = dict(PLAIN)
        for type_ in api()["types"]:
            if type_["passing"] in ("handle", "enum"):
                is_handle = type_["passing"] == "handle"
                self.ctypes[type_["c_type"]] = ctypes.c_uint64 if is_handle else ctypes.c_int32
        for struct in api()["structs"]:
            fields = [(field["name"], self._field_type(field)) for field in struct["fields"]]
            self.ctypes[struct["name"]] = type(
                struct["name"], (ctypes.Structure,), {"_fields_": fields}
            )

    def ctype(self, name):
        return self.ctypes.get(name, ctypes.c_void_p)

    def _field_type(self, field):
        item = self.ctype(field["type"])
        return item * field["length"] if "length" in field else item

    def __getattr__(self, name):
        signature = self.functions[f"torchc_{name}"]["c"]
        function = self.dll[f"torchc_{name}"]
        function.restype = self.ctype(signature["returns"])
        function.argtypes = [self.ctype(parameter["type"]) for parameter in signature["parameters"]]
        setattr(self, name, function)
        return function
