"""The same optimizer in Python and in torchc, given the same gradients."""

import copy
import os

import torch
from harness.channel import map_leaves

FULL = os.environ.get("TORCHC_CONFORMANCE") == "full"
OPTIMIZERS = sorted(
    name
    for name in torch.optim.__all__
    if isinstance(getattr(torch.optim, name), type) and name != "Optimizer"
)
# Odd sizes reach both the vector loop and its tail.
SHAPES = [(5, 7), (19,), (2, 3, 4), ()]


def take_warnings(lib):
    return [text.decode() for text in iter(lib.warning_take, None)]


def assert_same(actual, expected, **tolerance):
    """Nested data. A number may stand for a tensor of one element."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for key in expected:
            assert_same(actual[key], expected[key], **tolerance)
    elif isinstance(expected, list | tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, **tolerance)
    elif expected is None or isinstance(expected, str | bool):
        assert actual == expected
    elif torch.is_tensor(expected) and torch.is_tensor(actual):
        torch.testing.assert_close(actual, expected.detach().to_dense(), **tolerance)
    else:
        torch.testing.assert_close(float(actual), float(expected), **tolerance)


def send_gradient(lib, parameter, grad):
    if grad is not None and grad.is_sparse:
        parts = (grad._indices(), grad._values(), grad.shape)
        grad = lib.sparse_coo_tensor_indices_size(*parts, options={"dtype": grad.dtype})
    lib.tensor_set_grad(parameter, grad)


class Twin:
    """The first two parameters are one group, and the rest another with its own rate."""

    def __init__(self, lib, name, options=None, *, dtype=torch.float64, ours=None, tensors=None):
        self.lib, self.name = lib, name
        self.random = torch.Generator().manual_seed(0)
        shapes = {"Muon": [(5, 7), (9, 4), (3, 3)], "SparseAdam": SHAPES[:3]}.get(name, SHAPES)
        tensors = tensors or [torch.randn(s, dtype=dtype, generator=self.random) for s in shapes]
        self.params = [tensor.requires_grad_() for tensor in tensors]
        self.handles = [lib.handle(param) for param in self.params]
        self.sparse = name == "SparseAdam"
        options = copy.deepcopy(options or {})
        self.python = getattr(torch.optim, name)(self.groups(self.params), **options)
        # A constructor takes numbers; a rate that is a tensor is set afterwards.
        numbers = map_leaves(options, lambda x: x.item() if torch.is_tensor(x) else x)
        self.ours = getattr(lib, f"optim_{name}")(
            self.groups(self.handles), **numbers | (ours or {})
        )
        if torch.is_tensor(options.get("lr")):
            lib.optimizer_set_option(self.ours, "lr", options["lr"], 0)

    def groups(self, params):
        if self.name == "LBFGS" or len(params) < 3:
            return params
        return [{"params": params[:2]}, {"params": params[2:], "lr": 0.02, "name": "head"}]

    def set_gradients(self, skip=None):
        for index, (param, handle) in enumerate(zip(self.params, self.handles, strict=True)):
            grad = torch.randn(param.shape, dtype=param.dtype, generator=self.random)
            if self.sparse:
                rows = torch.randint(len(param), (1, 3), generator=self.random)
                grad = torch.sparse_coo_tensor(
                    rows, grad[rows[0]], param.shape, check_invariants=True
                )
            param.grad = None if index == skip else grad
            send_gradient(self.lib, handle, param.grad)

    def loss_and_gradients(self, params):
        """Convex, and no quadratic, which LBFGS would solve at once."""
        params = [param.detach().requires_grad_() for param in params]
        flat = torch.cat(
            [(torch.view_as_real(p) if p.is_complex() else p).flatten() for p in params]
        )
        loss = (torch.linspace(1, 9, len(flat)) * (1 + (flat - 1) ** 2).sqrt() + flat**2).mean()
        loss = -loss if self.python.defaults["maximize"] else loss
        return loss.detach(), torch.autograd.grad(loss, params)

    def python_closure(self):
        loss, grads = self.loss_and_gradients(self.params)
        for param, grad in zip(self.params, grads, strict=True):
            param.grad = grad
        return loss

    def our_closure(self):
        loss, grads = self.loss_and_gradients(self.lib.read(self.handles))
        for handle, grad in zip(self.handles, grads, strict=True):
            self.lib.tensor_set_grad(handle, grad)
        return loss

    def run(self, steps):
        for step in range(steps):
            if self.name == "LBFGS":
                self.python.step(self.python_closure)
                self.lib.optimizer_step_closure(self.ours, self.our_closure)
                continue
            # One parameter starts late and misses steps, so that the counts differ.
            self.set_gradients(skip=1 if step % 7 == 0 else None)
            self.python.step()
            self.lib.optimizer_step(self.ours)

    def our_state(self):
        return self.lib.read(self.lib.optimizer_state_dict(self.ours))

    def python_state(self):
        state = copy.deepcopy(self.python.state_dict())
        for entry in state["state"].values():
            entry.pop("al", None)  # scratch space of LBFGS
        return state

    def check_parameters(self, **tolerance):
        tolerance = tolerance or {"rtol": 1e-6, "atol": 1e-7}
        assert_same(self.lib.read(self.handles), self.params, **tolerance)
