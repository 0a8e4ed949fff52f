"""Sweeps that repeat each accepted call, after changing what its kernels trust through an alias."""

import contextlib
from functools import partial

from harness.data import Handle, TorchcError
from robustness.edge_calls import Caller
from robustness.edge_values import EdgeValues

INDEX_PARTS = {
    "sparse_coo": ["_indices"],
    "sparse_csr": ["crow_indices", "col_indices"],
    "sparse_bsr": ["crow_indices", "col_indices"],
    "sparse_csc": ["ccol_indices", "row_indices"],
    "sparse_bsc": ["ccol_indices", "row_indices"],
}
FAR = {"int64": 2**40, "int32": 2**30}
refusable = partial(contextlib.suppress, TorchcError)


def writes(function):
    return any(argument.get("written") for argument in function["arguments"])


class SparseValues(EdgeValues):
    """Half of the tame tensors are sparse, and most are matrices."""

    def fresh(self, declared):
        self.form = self.pick(("coo", "coo", "csr", "csr", "csc", "bsr", "bsc"))
        self.shape, self.dtype = self.pick(((4, 4), (4, 4), (2, 2, 2), (4,))), "float32"
        return [self.argument(argument, wild=False) for argument in declared]

    def tame_tensor(self, shape):
        return self.dtype, shape, "ramp", self.form if self.random() < 0.5 else "plain"


class Tamperer(Caller):
    def attempt(self, function, values):
        message = super().attempt(function, values)
        for way in self.ways(values) if not message else ():
            self.c.scope_open(self.ctx)
            lowered = self.lower_all(function, values)
            with refusable():
                self.repeat(function, lowered, way)
            self.c.error_clear(self.ctx)
            self.c.scope_close(self.ctx)
        return message

    def described(self, ids):
        tensors = [Handle("Tensor", id_) for id_ in ids if id_]
        return [(tensor, self.info(tensor)) for tensor in tensors]


class SparseTamperer(Tamperer):
    """Writes to one index tensor of each sparse argument, before the call."""

    def ways(self, values):
        if not any(f"'{form}'" in repr(values) for form in ("coo", "csr", "csc", "bsr", "bsc")):
            return []
        fills = [partial(self.call, "fill__Scalar", value=value) for value in (2**40, -(2**40), 0)]
        return [(part, change) for part in (0, -1) for change in (*fills, self.reverse)]

    def reverse(self, indices):
        self.call("copy_", indices, self.call("flip", indices, [-1]))

    def repeat(self, function, lowered, way):
        part, change = way
        for tensor, info in self.described(self.inputs):
            if names := INDEX_PARTS.get(info["layout"]):
                change(self.call(names[part], tensor))
        self.invoke(function, lowered)


class WriteTamperer(Tamperer):
    def takes(self, function):
        return writes(function)


class AliasTamperer(WriteTamperer):
    """Passes one tensor as two arguments, one of them written, so that resizing changes both."""

    def edge_tensor(self, dtype, shape, fill, form, written):
        tensor = super().edge_tensor(dtype, shape, fill, form, True)
        self.written = self.written if written else self.written[:-1]
        return tensor

    def ways(self, _values):
        written = [place for place, tensor in enumerate(self.inputs) if tensor in self.written]
        others = range(min(len(self.inputs), 6))
        return [(place, other) for place in written for other in others if other != place]

    def repeat(self, function, lowered, way):
        written, other = (self.inputs[place] for place in way)
        self.invoke(function, [other if item is written else item for item in lowered])


class OverlapTamperer(WriteTamperer):
    """Replaces a written tensor with one of the shape that it gets, over too little memory."""

    def ways(self, _values):
        return [(place, stride) for place in range(len(self.written)) for stride in (0, 1)]

    def repeat(self, function, lowered, way):
        place, stride = way
        written = self.written[place]
        self.invoke(function, lowered)
        self.check()
        info = self.info(Handle("Tensor", written))
        count = 1 + stride * sum(max(size - 1, 0) for size in info["shape"])
        if count > 2**20:
            return
        memory = self.call("zeros", [count], options={"dtype": info["dtype"]})
        narrow = self.call("as_strided", memory, info["shape"], [stride] * info["rank"])
        self.invoke(function, [narrow.id if item is written else item for item in lowered])


class SavedTamperer(Tamperer):
    """Changes the arguments, the results or the gradient between a call and its backward pass."""

    def takes(self, function):
        kinds = {result["as"] for result in function["results"]}
        return kinds in ({"Tensor"}, {"Module"}) and not writes(function)

    def ways(self, _values):
        fills = [partial(self.fill_integers, scale) for scale in (1, -1)]
        return [*fills, self.shrink_arguments, self.shrink_gradients]

    def fill_integers(self, scale, arguments, results):
        for tensor, info in arguments + results:
            if info["dtype"] in FAR and info["numel"] < 2**20:
                with refusable():
                    self.call("fill__Scalar", self.call("data", tensor), scale * FAR[info["dtype"]])

    def tiny_like(self, info):
        return self.call("ones", [1] * info["rank"], options={"dtype": info["dtype"]})

    def shrink_arguments(self, arguments, _results):
        for tensor, info in arguments:
            with refusable():
                self.call("set_data", tensor, self.tiny_like(info))

    def shrink_gradients(self, _arguments, results):
        for tensor, info in results:
            if info["requires_grad"]:
                self.call("tensor_register_hook", tensor, self.shrink)

    def shrink(self, gradient):
        if gradient:
            self.call("set_data", gradient, self.tiny_like(self.info(gradient)))

    def repeat(self, function, lowered, change):
        for tensor, info in self.described(self.inputs):
            if info["dtype"].startswith(("float", "bfloat", "complex")):
                self.call("requires_grad_", tensor)
        returned = self.invoke(function, lowered)
        if self.c.failed(self.ctx):
            # Some arguments, such as a loss's weights, cannot have a gradient.
            self.c.error_clear(self.ctx)
            for tensor, _ in self.described(self.inputs[1:]):
                self.call("requires_grad_", tensor, False)
            returned = self.invoke(function, lowered)
        self.check()
        cells = [cell[0] for cell in self.results[: len(function["results"])]]
        results = self.described(cells if len(cells) > 1 else [returned])
        outputs = [tensor for tensor, info in results if info["requires_grad"]]
        gradients = [self.call("ones_like", tensor) for tensor in outputs]
        change(self.described(self.inputs), results)
        self.call("autograd_backward", outputs, gradients)
