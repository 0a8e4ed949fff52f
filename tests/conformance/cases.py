"""A call as plain data, and what is observed when either side makes it. It does not import torch.

A side is conformance.stock.Stock or conformance.library.Library.
"""

import operator
from dataclasses import dataclass, field, replace

from harness.channel import map_leaves
from harness.data import TorchcError

SEED = 20260
OPTIONS = ("dtype", "layout", "device", "pin_memory")


@dataclass(frozen=True, eq=False)
class Buffer:
    """A storage. Views of one buffer share memory in the call."""

    data: bytes = field(repr=False)


@dataclass(frozen=True)
class View:
    buffer: Buffer = field(repr=False)
    dtype: str
    shape: tuple
    strides: tuple
    offset: int


@dataclass(frozen=True)
class Made:
    """An argument that an operator has to make, such as a sparse tensor."""

    overload: str
    arguments: dict
    opaque: bool = False  # it has no values to read, or they are addresses


@dataclass(frozen=True)
class Seeded:
    """A generator."""

    seed: int


@dataclass(frozen=True)
class Case:
    overload: str  # add.Tensor, relu
    arguments: dict  # by name; the rest take their defaults
    dtype: str
    tags: frozenset = frozenset()
    differentiated: tuple = ()  # names of arguments

    def changed(self, tag, **fields):
        return replace(self, tags=self.tags | {tag}, **fields)


@dataclass(frozen=True)
class Seen:
    """A tensor after the call. The first tensor to have an identity or a storage numbers it."""

    dtype: str
    layout: str
    shape: tuple
    strides: tuple
    offset: int
    requires_grad: bool
    identity: int
    storage: int | None
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    message: str = field(default="", compare=False)
    results: tuple = ()
    arguments: dict = field(default_factory=dict)  # the tensors among them, after the call
    gradients: tuple = ()
    written: tuple = ()  # for each of those tensors, whether its version rose


def leaves(data):
    found = []
    map_leaves(data, found.append)
    return found


def build(side, data, storages):
    def build_leaf(leaf):
        match leaf:
            case Buffer():
                if leaf not in storages:
                    storages[leaf] = side.storage(leaf.data)
                return storages[leaf]
            case View():
                return side.view(build_leaf(leaf.buffer), leaf)
            case Made():
                return side.call(leaf.overload, build(side, leaf.arguments, storages))[0]
            case Seeded():
                return side.generator(leaf.seed)
        return side.plain(leaf)

    return map_leaves(data, build_leaf)


def track(side, case, arguments):
    """Makes the differentiated arguments descend from leaves, and returns those."""
    sources = []

    def descend(tensor):
        if not side.is_tensor(tensor):
            return tensor
        sources.append(side.call("requires_grad_", {"self": tensor})[0])
        # A leaf cannot be written in place.
        return side.call("clone", {"self": tensor})[0] if "in place" in case.tags else tensor

    for name in case.differentiated:
        arguments[name] = map_leaves(arguments[name], descend)
    return sources


def differentiate(side, results, sources):
    outputs = [item for item in leaves(results) if side.is_tensor(item) and side.tracked(item)]
    weights = [side.call("randn_like", {"self": output})[0] for output in outputs]
    return tuple(side.gradients(outputs, sources, weights)) if outputs else ()


def observe(side, case):
    arguments = build(side, case.arguments, {})
    sources = track(side, case, arguments)
    tensors = {
        name: value
        for name, value in arguments.items()
        if any(map(side.is_tensor, leaves(value)))
        and not getattr(case.arguments[name], "opaque", False)
    }

    def versions():
        return [side.version(leaf) for leaf in leaves(tensors) if side.is_tensor(leaf)]

    versions_before = versions()
    side.seed(SEED)
    try:
        results = side.call(case.overload, arguments)
        gradients = differentiate(side, results, sources) if sources else ()
    except TorchcError as error:
        return Outcome(error.kind, error.message)
    identities, storages = {}, {}

    def see(leaf):
        if not side.is_tensor(leaf):
            return leaf
        fields, identity, address = side.describe(leaf)
        storage = storages.setdefault(address, len(storages)) if address else None
        identity = identities.setdefault(identity, len(identities))
        return Seen(**fields, identity=identity, storage=storage)

    return Outcome(
        written=tuple(map(operator.gt, versions(), versions_before)),
        arguments=map_leaves(tensors, see),
        results=map_leaves(results, see),
        gradients=map_leaves(gradients, see),
    )
