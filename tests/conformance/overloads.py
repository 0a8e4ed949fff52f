"""The operators as PyTorch declares them. Nothing here comes from torchc's generator."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import torch
import torchgen

from conformance.cases import OPTIONS

DECLARATIONS = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # without Optional[]: Tensor, number, List[int]
    optional: bool
    size: int | None
    required: bool
    default: object
    is_out: bool
    written: bool


def parameter_of(argument):
    spelled = str(argument.real_type).replace("SymInt", "int")
    optional = spelled.startswith("Optional[")
    written = bool(argument.alias_info and argument.alias_info.is_write)
    return Parameter(
        argument.name,
        spelled[len("Optional[") : -1] if optional else spelled,
        optional,
        argument.N,
        not argument.has_default_value(),
        argument.default_value,
        written and argument.kwarg_only,
        written,
    )


class Overload:
    def __init__(self, name):
        self.name = name
        self.base, _, suffix = name.partition(".")
        self.operator = getattr(getattr(torch.ops.aten, self.base), suffix or "default")
        self.parameters = [parameter_of(argument) for argument in self.operator._schema.arguments]
        self.inputs = [parameter for parameter in self.parameters if not parameter.is_out]
        self.outs = [parameter for parameter in self.parameters if parameter.is_out]
        self.results = [str(result.real_type) for result in self.operator._schema.returns]
        self.in_place = bool(self.inputs) and self.inputs[0].written
        self.is_forward = "backward" not in self.base
        self.is_factory = set(OPTIONS) <= {parameter.name for parameter in self.parameters}

    @cached_property
    def family(self):
        """What is left of the name without the marks of a variant: one kind of input suits all."""
        name = re.sub(r"^__i?(\w+)__$", r"\1", self.base).rstrip("_")
        name = re.sub(r"^(special|linalg|native|unsafe|bitwise)_", "", name)
        return re.sub(r"_(forward|ex|with_indices|functional)$|(?<!index)_copy$", "", name)

    def named(self, arguments, keywords):
        """The arguments by name. An option that is None is left out, as C cannot tell it apart."""
        names = (parameter.name for parameter in self.parameters)
        given = dict(zip(names, arguments, strict=False)) | keywords
        return {
            name: value
            for name, value in given.items()
            if not (self.is_factory and name in OPTIONS and value is None)
        }


find = cache(Overload)


@cache
def public_overloads():
    names = re.findall(r"^- func: ([\w.]+)\(", DECLARATIONS.read_text(), re.MULTILINE)
    return {name: find(name) for name in names if not re.match("_[^_]", name)}
