"""Calls every function of api.json with one bad argument at a time, all the others being good.

Each call must fail with the right kind of error, name that argument, and leave nothing behind.
"""

import ctypes
import os
import re
import sys
from functools import partial

from harness.binding import CALLBACK, DEFAULT_LENGTH, NONE_LENGTH, Binding
from robustness.isolation import Isolation
from robustness.specimens import find_specimens

ANY_HANDLE = "uint64_t"
IS_ALSO = {"torchc_data_loader": "torchc_sampler"}
# What these give for a context that is not live is an answer, not a failure.
ERROR_READERS = {"failed", "error_get_kind", "error_message"}


class ArgumentSweep:
    def __init__(self, isolation):
        self.isolation, self.binding = isolation, Binding()
        self.c, self.ctx = self.binding.c, self.binding.ctx
        self.handles = find_specimens(self.binding)
        self.kinds = {t["c_type"]: t for t in self.c.types.values() if t["passing"] == "handle"}
        self.enums = {t["c_type"]: t for t in self.c.types.values() if t["passing"] == "enum"}
        self.stale = {kind: self.released_copy(kind) for kind in self.handles}
        self.function_pointer = CALLBACK(lambda *_: 0)
        self.calls = 0
        # One tensor cannot be two outs of a call.
        self.outs = [self.binding.call("ones", [2, 2]).id for _ in range(8)]

    def released_copy(self, kind):
        is_context = kind == "torchc_context"
        copy = (
            self.c.context_new() if is_context else self.c.duplicate(self.ctx, self.handles[kind])
        )
        assert self.c.release(copy)
        return copy

    def good_item(self, type_):
        if type_ in self.kinds:
            return self.handles.get(type_, 0)
        if type_ in self.enums:
            return max(1, min(self.enums[type_]["values"].values()))
        if type_ == "const char*":
            return b"cpu"
        made = self.c.ctype(type_)
        if issubclass(made, ctypes.Structure):
            return made(1)  # its first field is its kind
        return self.handles["torchc_tensor"] if type_ == ANY_HANDLE else 1

    def bad_items(self, type_, nullable):
        """Pairs of a value and the kind of error that it must give."""
        if type_ in self.kinds or type_ == ANY_HANDLE:
            kind = type_ if type_ in self.handles else "torchc_tensor"
            live = self.handles[kind]
            forged = [live + (12345 << 28), live | (2**28 - 1), live | 2**63, 2**64 - 1, 1]
            wrong = [
                id_
                for other, id_ in self.handles.items()
                if type_ not in (other, IS_ALSO.get(other))
            ]
            if type_ == ANY_HANDLE:
                wrong = [self.handles["torchc_context"]]
            null = [] if nullable else [0]
            return [(id_, "handle") for id_ in (self.stale[kind], *forged, *wrong, *null)]
        if type_ in self.enums:
            beyond = max(self.enums[type_]["values"].values()) + 1
            return [(number, "value") for number in (0, -1, beyond, 2**31 - 1)]
        if type_ == "const char*":
            return [] if nullable else [(None, "value")]
        made = self.c.ctype(type_)
        if issubclass(made, ctypes.Structure):
            return [(made(kind), "value") for kind in (0, -1, 1000)]
        return []

    def array_of(self, type_, item):
        if type_ not in self.c.ctypes or type_ == "void":
            return ctypes.create_string_buffer(4096)
        return (self.c.ctype(type_) * 1)(item)

    def good_argument(self, parameter):
        type_ = parameter["type"]
        if type_ == "torchc_context":
            return self.ctx
        if parameter["name"] == "otherwise":
            return 0
        if pointee := pointee_of(type_):
            return self.array_of(pointee, self.good_item(pointee) if pointee != "void" else 0)
        if type_ not in self.c.ctypes:
            return None if parameter.get("nullable") else self.function_pointer
        return self.good_item(type_)

    def bad_arguments(self, function):
        """Each is the place of a C parameter, its value, the error's kind, and the name in it."""
        parameters = function["c"]["parameters"]
        declared = {argument["name"]: argument for argument in function.get("arguments", ())}
        for place, parameter in enumerate(parameters):
            name, type_, nullable = parameter["name"], parameter["type"], "nullable" in parameter
            argument = declared.get(name.removesuffix("_len"), declared.get(name[:-1], {}))
            pointee = pointee_of(type_)
            if name.endswith("_len") and pointee_of(parameters[place - 1]["type"]):
                lengths = [-3, -(2**63), 2**63 - 1]
                if argument and not argument.get("optional"):
                    lengths += [NONE_LENGTH] + [DEFAULT_LENGTH] * ("default" not in argument)
                for length in lengths:
                    yield place, length, "value", parameters[place - 1]["name"]
            elif pointee or type_ not in self.c.ctypes:
                if not nullable:
                    yield place, None, "value", name
                if pointee and type_.startswith("const") and pointee != "void":
                    for item, kind in self.bad_items(pointee, "optional_elements" in argument):
                        yield place, self.array_of(pointee, item), kind, name
            elif type_ != ANY_HANDLE or name == "id":
                for item, kind in self.bad_items(type_, nullable):
                    yield place, item, kind, name

    def problems(self, function):
        c, name = self.c, function["symbol"].removeprefix("torchc_")
        parameters = function["c"]["parameters"]
        good = [self.good_argument(parameter) for parameter in parameters]
        outs = iter(self.outs)
        for argument in function.get("arguments", ()):
            if argument.get("written") and argument.get("keyword_only") and "list" not in argument:
                good[[p["name"] for p in parameters].index(argument["name"])] = next(outs)
        has_context = any(parameter["name"] == "ctx" for parameter in parameters)
        # With no handle of some kind to pass, as with CUDA's on a CPU, that argument may be blamed.
        lacking = [p["name"] for p in parameters if p["type"] in self.kinds.keys() - self.handles]
        before = c.live_handles(), c.live_bytes()
        for place, value, kind, blamed in self.bad_arguments(function):
            if not has_context and self.handles["torchc_context"] in items_of(value):
                continue
            self.calls += 1
            self.isolation.begin((name, f"{blamed} = {items_of(value)}", self.calls))
            result = getattr(c, name)(*good[:place], value, *good[place + 1 :])
            got = self.binding.enum_name("ErrorKind", c.error_get_kind(self.ctx))
            message = c.error_message(self.ctx).decode(errors="replace")
            c.error_clear(self.ctx)
            if blamed == "ctx" or not has_context:
                right = got == "none" and bool(result) == (name in ERROR_READERS)
            elif "unavailable" in function:
                right = got == "unavailable" and not result
            else:
                excused = got == "handle" and any(names(message, other) for other in lacking)
                right = not result and (excused or (got == kind and names(message, blamed)))
            if not right:
                yield f"{blamed} = {items_of(value)} gave {result}, and {got}: {message}"
        if (c.live_handles(), c.live_bytes()) != before:
            yield "leaked"

    def check_all(self, functions):
        for function in functions:
            if problem := next(self.problems(function), None):
                os.write(2, problem.encode())
                self.isolation.end()
        self.isolation.check_for_leaks()


def pointee_of(type_):
    if type_ == "const char* const*":
        return "const char*"
    is_pointer = type_.endswith("*") and type_ != "const char*"
    return type_.removeprefix("const ").removesuffix("*") if is_pointer else None


def items_of(value):
    return list(value) if isinstance(value, ctypes.Array) else [value]


def names(message, argument):
    return re.match(rf"{argument.removesuffix('_')}_?[: ]", message) is not None


def main():
    isolation = Isolation()
    sweep = ArgumentSweep(isolation)
    waiting, calls, failures = list(sweep.c.functions.values()), 0, 0
    while waiting:
        death = isolation.run(partial(sweep.check_all, waiting))
        name, call, count = isolation.last_note()
        calls += count
        if not death:
            break
        failures += 1
        print(f"{name}: {call}: {death.cause}: {death.output}")
        symbols = [function["symbol"] for function in waiting]
        waiting = waiting[symbols.index(f"torchc_{name}") + 1 :]
    print("kinds with no handle to pass:", *sorted(sweep.kinds.keys() - sweep.handles))
    print(f"argument sweep: {len(sweep.c.functions)} functions, {calls} calls, {failures} failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
