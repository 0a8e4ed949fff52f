"""Arguments for an operator, as plain data, that lean towards the edges.

A tensor is (dtype, shape, fill, form). `fill` is the value of every element, "ramp" or "mixed".
"""

from math import inf, nan

INT_MIN, INT_MAX = -(2**63), 2**63 - 1
# Nothing lies between: a size is either cheap, or more than the memory cap allows.
SMALL_INTS = (0, 0, 1, 1, 1, 2, 2, 3, -1, -1, -2, 4, 7)
HUGE_INTS = (2**31 - 1, 2**31, 2**32, 2**62, INT_MAX, INT_MIN, INT_MIN + 1, -(2**31))
FLOATS = (0.0, 0.5, 0.5, 1.0, 1.0, 2.0, -1.0, 1e-300, 1e300, -1e300, inf, -inf, nan)
SHAPES = (
    *((), (1,), (2,), (3,), (4,), (8,), (1, 1), (2, 2), (3, 3), (2, 3), (3, 2), (8, 2), (4, 16)),
    *((1, 1, 1), (2, 2, 2), (2, 3, 3), (1, 2, 4), (1, 1, 1, 1), (2, 2, 2, 2), (1, 2, 4, 4)),
    *((1, 1, 1, 1, 1), (2, 2, 2, 2, 2), (1, 2, 3, 3, 3), (0,), (0, 0), (2, 0), (0, 2), (0, 2, 2)),
    *((2, 0, 2), (2, 2, 0), (0, 2, 2, 2), (2, 0, 2, 2), (2, 2, 0, 2), (0, 2, 2, 2, 2)),
)
COMMON_DTYPES = ("float32",) * 6 + ("float64", "int64", "int64")
DTYPES = (
    *COMMON_DTYPES,
    *("bool", "uint8", "int8", "int32", "int32", "float16", "bfloat16", "complex64", "uint64"),
)
FILLS = ("ramp", "ramp", "mixed", 0, 0, 1, 1, -1, 2, "lowest", "highest", "nan")
FORMS = ("plain",) * 20 + ("transposed", "expanded", "grad", "coo", "csr", "quantized", "mkldnn")
INDEX_WORDS = ("ind", "target", "offset", "pivots", "lengths", "sizes", "sorter", "repeats", "bag")
TEXTS = {
    "norm": ("forward", "ortho"),
    "reduce": ("sum", "prod", "mean", "amax", "max", "add", "multiply"),
    "rounding_mode": ("trunc", "floor"),
    "interpolation": ("linear", "nearest", "midpoint"),
    "driver": ("gels", "gelsy", "gelsd", "gelss"),
    "approximate": ("none", "tanh"),
    "side": ("left", "right"),
    "padding_side": ("left", "right"),
    "UPLO": ("L", "U"),
    "padding": ("valid", "same"),
    "ord": ("fro", "nuc"),
    "p": ("fro", "nuc"),
    "mode": (
        "reduced",
        "complete",
        "r",
        "constant",
        "reflect",
        "replicate",
        "circular",
        "sum",
        "max",
        "linear",
        "bilinear",
        "bicubic",
        "area",
    ),
    "reduction": ("none", "sum"),
    "padding_mode": ("reflect", "replicate", "circular", "border", "reflection"),
    "pad_mode": ("reflect", "constant"),
    "equation": ("ij,jk", "ii", "...->", "i,i->i", "->"),
    "indexing": ("ij", "xy"),
}


def small(value):
    if isinstance(value, tuple):
        return (*value[:2], "ramp", value[3]) if isinstance(value[2], str) else value
    return value if value is None or not abs(value) > 8 else 8


def followed(value, old, new):
    """`value`, with the change of dtype or shape from `old` to `new` if it shared the old one."""
    if isinstance(value, list):
        return [followed(item, old, new) for item in value]
    if not isinstance(value, tuple) or len(value) != len(old):
        return value
    return (
        *(new[part] if value[part] == old[part] else value[part] for part in (0, 1)),
        *value[2:],
    )


class EdgeValues:
    def __init__(self, types, random):
        self.types, self.random = types, random.random
        self.shape, self.dtype = (), "float32"

    def pick(self, choices):
        return choices[int(self.random() * len(choices))]

    def fresh(self, declared):
        """Mostly tame arguments that agree with each other, so that some get past the checks."""
        self.shape, self.dtype = self.pick(SHAPES), self.pick(COMMON_DTYPES)
        return [self.argument(argument, wild=self.random() < 0.15) for argument in declared]

    def mutate(self, declared, values):
        values = list(values)
        for _ in range(1 + (self.random() < 0.3)):
            place = int(self.random() * len(values))
            argument, old = declared[place], values[place]
            if argument["type"] == "Tensor" and isinstance(old, tuple) and self.random() < 0.8:
                values[place] = new = self.changed_tensor(old)
                if self.random() < 0.4:
                    values = [followed(value, old, new) for value in values]
            else:
                values[place] = self.argument(argument, wild=True)
        return values

    def changed_tensor(self, tensor):
        dtype, shape, fill, form = tensor
        match int(self.random() * 7):
            case 0:
                dtype = self.pick(DTYPES)
            case 1 | 2:
                shape = self.pick(SHAPES)
            case 3 if shape:
                dim = int(self.random() * len(shape))
                shape = (*shape[:dim], self.pick((0, 1, 2, 3, 5)), *shape[dim + 1 :])
            case 4:
                form = self.pick(FORMS[-8:])
            case _:
                fill = self.pick(FILLS)
        return dtype, shape, fill, form

    def argument(self, argument, wild):
        if argument.get("optional") and self.random() < (0.15 if wild else 0.5):
            return None
        if not argument.get("list"):
            return self.item(argument, wild)
        length = argument.get("size")
        if not length or (wild and self.random() < 0.3):
            length = self.pick((0, 1, 1, 2, 2, 3, 4))
        items = [self.item(argument, wild and self.random() < 0.3)] * length
        if wild and items and self.random() < 0.8:
            items[int(self.random() * length)] = self.item(argument, wild=True)
        return items

    def item(self, argument, wild):
        name, default = argument["name"], argument.get("default")
        match argument["type"]:
            case "Tensor" if wild:
                return self.pick(DTYPES), self.pick(SHAPES), self.pick(FILLS), self.pick(FORMS)
            case "Tensor":
                is_index = any(word in name for word in INDEX_WORDS) and self.random() < 0.8
                shape = self.shape if self.random() < 0.7 else self.shape[1:2] or (1,)
                return ("int64", shape, 0, "plain") if is_index else self.tame_tensor(shape)
            case "int" | "SymInt":
                if wild:
                    return self.pick(HUGE_INTS if self.random() < 0.5 else SMALL_INTS)
                return default if isinstance(default, int) else self.pick((0, 1, 1, 2))
            case "float":
                return self.pick(FLOATS) if wild else default if isinstance(default, float) else 0.5
            case "Scalar":
                kinds = (SMALL_INTS, HUGE_INTS, FLOATS, FLOATS, (True, 1j, 2**64 - 1))
                return self.pick(self.pick(kinds)) if wild else 1
            case "bool":
                return self.random() < 0.5
            case "str":
                texts = (*TEXTS.get(name, ()), default or "")
                return self.pick(texts) if wild or not default else default
            case "Device":
                return "cpu"
            case "Options":
                return self.enumerator("ScalarType", wild), self.enumerator("Layout", wild)
            case "ScalarType" | "Layout" | "MemoryFormat" as type_name:
                return self.enumerator(type_name, wild)
            case "Storage":
                return self.pick(DTYPES), self.pick(SHAPES), 0, "plain"
        return None

    def tame_tensor(self, shape):
        return self.dtype, shape, self.pick(FILLS) if self.random() < 0.5 else "ramp", "plain"

    def enumerator(self, type_name, wild):
        names = tuple(self.types[type_name]["values"])
        if type_name == "ScalarType" and (not wild or self.random() < 0.6):
            return self.pick(DTYPES) if wild else self.dtype
        return self.pick(names) if wild and self.random() < 0.6 else names[0]
