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


class SavedTamperer(Tamperer):
    """Changes the arguments, the results or the gradient between a call and its backward pass."""

    def ways(self, _values):
        fills = [partial(self.fill_integers, scale) for scale in (1, -1)]
        return [*fills, self.shrink_arguments, self.shrink_gradients]

    def fill_integers(self, scale, arguments, results):
        for tensor, info in arguments + results:
            if info["dtype"] in FAR:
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
        kinds = [result["as"] for result in function["results"]]
        if self.written or not kinds or set(kinds) - {"Tensor", "Module"}:
            return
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
        several = [cell[0] for cell in self.results[: len(kinds)]]
        results = self.described(several if len(kinds) > 1 else [returned])
        outputs = [tensor for tensor, info in results if info["requires_grad"]]
        gradients = [self.call("ones_like", tensor) for tensor in outputs]
        change(self.described(self.inputs), results)
        self.call("autograd_backward", outputs, gradients)
