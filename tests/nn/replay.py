"""Gives one case to Python PyTorch and to torchc, and compares all that comes out."""

import inspect
import os
import random
from collections import defaultdict
from functools import cache

import torch
import torch.nn.functional as F
from harness.channel import map_leaves
from harness.data import Handle, api
from torch import nn
from torch.utils._pytree import tree_leaves, tree_map

FULL = os.environ.get("TORCHC_CONFORMANCE") == "full"
SEED = 7
KINDS = {
    "int": int,
    "SymInt": int,
    "float": int | float,
    "bool": bool | int,
    "str": str,
    "Scalar": int | float | complex,
    "Tensor": torch.Tensor,
}


def some(cases, name, count):
    """All the cases in a full run, and otherwise a seeded few."""
    cases = list(cases)
    return cases if FULL or len(cases) <= count else random.Random(name).sample(cases, count)


@cache
def overloads(namespace):
    found = defaultdict(list)
    for function in api()["functions"]:
        if function.get("namespace") == namespace:
            found[function["name"]].append(function)
    return dict(found)


def fits(argument, value):
    if value is None:
        return bool(argument.get("optional"))
    items = value if argument.get("list") and isinstance(value, list | tuple) else [value]
    return all(isinstance(item, KINDS.get(argument["type"], object)) for item in items)


def choose(namespace, name, keywords):
    for function in overloads(namespace)[name]:
        declared = {argument["name"]: argument for argument in function["arguments"]}
        needed = {key for key, argument in declared.items() if "default" not in argument}
        if needed <= keywords.keys() <= declared.keys() and all(
            fits(declared[key], value) for key, value in keywords.items()
        ):
            return function
    raise LookupError(f"no overload of {namespace}::{name} takes {keywords}")


def by_name(namespace, name, python, arguments, keywords):
    """The arguments under Python's names, with the deprecated ones translated."""
    try:
        parameters = inspect.signature(python).parameters
    except ValueError:
        parameters = {}
    names = list(parameters)
    if not names or any(each.kind == each.VAR_POSITIONAL for each in parameters.values()):
        names = [argument["name"] for argument in overloads(namespace)[name][0]["arguments"]]
    named = dict(zip(names, arguments, strict=False)) | keywords
    legacy = named.pop("size_average", None), named.pop("reduce", None)
    if legacy != (None, None):
        named["reduction"] = nn._reduction.legacy_get_string(*legacy, emit_warning=False)
    # Python's options for chunking linear_cross_entropy, which do not change its result.
    named.pop("options", None)
    if named.get("activation") in (F.relu, F.gelu):
        named["activation"] = named["activation"].__name__
    return named


def as_declared(function, keywords):
    """Python prints options as they were given, and a typed ABI has one form for each."""
    result = dict(keywords)
    for argument in function["arguments"]:
        value = result.get(argument["name"])
        if isinstance(value, list | tuple):
            single = len(value) == 1 and argument.get("size")
            result[argument["name"]] = value[0] if single else tuple(value)
        elif argument["type"] == "float" and isinstance(value, int):
            result[argument["name"]] = float(value)
    return result


def blueprint(module):
    """The arguments that make a module which is itself an argument."""
    if isinstance(module, nn.LayerNorm):
        return {"normalized_shape": module.normalized_shape, "bias": module.bias is not None}
    if isinstance(module, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
        return {
            "d_model": module.linear1.in_features,
            "nhead": module.self_attn.num_heads,
            "dim_feedforward": module.linear1.out_features,
            "dropout": module.dropout.p,
            "activation": module.activation,
            "layer_norm_eps": module.norm1.eps,
            "batch_first": module.self_attn.batch_first,
            "norm_first": module.norm_first,
            "bias": module.linear1.bias is not None,
        }
    return {}


def twin(lib, module):
    if not isinstance(module, nn.Module):
        return module
    ours = construct(lib, type(module), (), blueprint(module))
    lib.module_load_state_dict(ours, dict(module.state_dict()), assign=True)
    return ours


def plan(cls, arguments, keywords):
    named = by_name("nn", cls.__name__, cls, arguments, keywords)
    factory = {key: named.pop(key) for key in ("device", "dtype") if key in named}
    function = choose("nn", cls.__name__, named)
    return function, as_declared(function, named), factory


def construct(lib, cls, arguments, keywords):
    function, named, factory = plan(cls, arguments, keywords)
    named = {key: twin(lib, value) for key, value in named.items()}
    if factory:
        named["options"] = factory
    lib.random_manual_seed(SEED)
    return getattr(lib, function["symbol"].removeprefix("torchc_"))(**named)


class Uploads:
    """Copies each tensor once, so that tensors which are one stay one."""

    def __init__(self, lib):
        self.lib, self.pairs = lib, {}

    def __call__(self, data):
        return map_leaves(data, self.upload)

    def upload(self, leaf):
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if id(leaf) not in self.pairs:
            self.pairs[id(leaf)] = leaf, self.lib.handle(leaf)
        return self.pairs[id(leaf)][1]


def assert_close(lib, ours, theirs):
    expected = map_leaves(theirs, lambda leaf: leaf.detach() if torch.is_tensor(leaf) else leaf)
    is_single = any(getattr(x, "dtype", None) == torch.float32 for x in tree_leaves(expected))
    tolerance = {"rtol": 1e-4, "atol": 1e-4} if is_single else {}
    torch.testing.assert_close(lib.read(ours), expected, equal_nan=True, **tolerance)


def assert_same_gradients(lib, ours, theirs, leaves):
    """`leaves` pairs each Python tensor with its handle."""
    pairs = zip(tree_leaves(theirs), tree_leaves(ours), strict=True)
    outputs = [(tensor, handle) for tensor, handle in pairs if tensor is not None]
    assert [lib.tensor_requires_grad(h) for _, h in outputs] == [
        tensor.requires_grad for tensor, _ in outputs
    ]
    outputs = [pair for pair in outputs if pair[0].requires_grad]
    leaves = [pair for pair in leaves if pair[0].requires_grad]
    if not outputs or not leaves:
        return
    (tensors, handles), (sources, source_handles) = zip(*outputs), zip(*leaves)  # noqa: B905
    seeds = [torch.randn_like(tensor) for tensor in tensors]
    expected = torch.autograd.grad(tensors, sources, seeds, allow_unused=True)
    actual = lib.autograd_grad(handles, source_handles, seeds, allow_unused=True)
    for handle, gradient in zip(actual, expected, strict=True):
        if gradient is not None and gradient.is_sparse:
            assert lib.tensor_layout(handle) == torch.sparse_coo
            handle, gradient = lib.to_dense(handle), gradient.to_dense()
        assert_close(lib, handle, gradient)


def leaves_of(data):
    """Fresh leaves in place of the tensors, since a sample's may be views or results."""
    fresh = {}

    def leaf(item):
        if not torch.is_tensor(item):
            return item
        return fresh.setdefault(id(item), item.detach().requires_grad_(item.requires_grad))

    return tree_map(leaf, data)


def both(lib, cls, arguments=(), keywords=None):
    """The layer in torchc and in Python, after checking that they start out the same."""
    ours = construct(lib, cls, arguments, keywords or {})
    _, named, factory = plan(cls, arguments, keywords or {})
    torch.manual_seed(SEED)
    theirs = cls(**named, **factory)
    assert lib.module_repr(ours) == repr(theirs)
    state = lib.read(lib.module_state_dict(ours))
    assert list(state) == list(theirs.state_dict())
    torch.testing.assert_close(state, dict(theirs.state_dict()), rtol=0, atol=0)
    assert list(lib.module_named_parameters(ours)) == list(dict(theirs.named_parameters()))
    assert list(lib.module_named_modules(ours)) == list(dict(theirs.named_modules()))
    return ours, theirs


def replay_call(lib, ours, theirs, arguments, keywords=None, *, grad=True):
    arguments, keywords = leaves_of((tuple(arguments), keywords or {}))
    uploads = Uploads(lib)
    handles = uploads((arguments, keywords))
    lib.random_manual_seed(SEED)
    lib.context_set_grad_enabled(grad)
    actual = lib.module_call(ours, *handles)
    lib.context_set_grad_enabled(True)
    torch.manual_seed(SEED)
    with torch.set_grad_enabled(grad):
        expected = map_leaves(theirs(*arguments, **keywords), lambda leaf: leaf)
    assert_close(lib, actual, expected)
    assert_close(lib, lib.module_state_dict(ours), dict(theirs.state_dict()))
    if grad:
        parameters = zip(theirs.parameters(), lib.module_parameters(ours), strict=True)
        assert_same_gradients(lib, actual, expected, [*uploads.pairs.values(), *parameters])


def replay_module(lib, cls, made_with, called_with, dtype=torch.float64):
    """Both are pairs of arguments and keywords. It trains, evaluates, and then infers."""
    ours, theirs = both(lib, cls, *made_with)
    lib.module_to(ours, dtype=dtype)
    theirs.to(dtype)
    for training, grad in ((True, True), (False, True), (False, False)):
        lib.module_train(ours, training)
        replay_call(lib, ours, theirs.train(training), *called_with, grad=grad)


def replay_function(lib, namespace, name, python, arguments, keywords):
    arguments, keywords = leaves_of((tuple(arguments), keywords))
    named = by_name(namespace, name, python, arguments, keywords)
    symbol = choose(namespace, name, named)["symbol"].removeprefix("torchc_")
    uploads = Uploads(lib)
    handles = uploads(named)
    lib.random_manual_seed(SEED)
    actual = getattr(lib, symbol)(**handles)
    torch.manual_seed(SEED)
    expected = map_leaves(python(*arguments, **keywords), lambda leaf: leaf)
    assert_close(lib, actual, expected)
    for tensor, handle in uploads.pairs.values():
        assert_close(lib, handle, tensor)
    if all(isinstance(leaf, Handle | None) for leaf in tree_leaves(actual)):
        assert_same_gradients(lib, actual, expected, list(uploads.pairs.values()))
