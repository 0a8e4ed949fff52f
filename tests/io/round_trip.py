"""Data of every type that a torch.save file can hold, and a description that tells them apart.

Other languages' tests run this file: `write PATH` saves the data, and `check PATH` fails unless
that file holds the same.
"""

import collections
import random
import sys

import numpy as np
import torch


def labelled(thing, **attributes):
    for name, value in attributes.items():
        setattr(thing, name, value)
    return thing


def python_types():
    """What torch.load takes by default."""
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    optimizer = torch.optim.Adam(model.parameters())
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [2, 4])
    model(torch.rand(4, 3)).sum().backward()
    optimizer.step()
    tied = torch.nn.Parameter(torch.ones(2))
    return {
        "model": model.state_dict(),
        "variables": model.state_dict(keep_vars=True),
        "optimizer": optimizer.state_dict(),
        "scheduler": scheduler.state_dict(),
        "pcg64": np.random.default_rng(1).bit_generator.state,
        "random": random.Random(2).getstate(),
        "integers": [
            sign * 2**bits + step
            for bits in (31, 63, 64, 71, 72, 127, 2030)
            for sign in (1, -1)
            for step in (-1, 0, 1)
        ],
        "wide keys": {2**80: "a", -(2**80): str(2**80)},
        "tuples": [(), (1,), ((2, [3]), "a"), torch.Size([2, 3]), torch.Size([])],
        "constants": [
            torch.float16,
            torch.bool,
            torch.sparse_coo,
            torch.strided,
            torch.per_channel_affine,
        ],
        "their names": ["float16", "bool", "strided", "per_channel_affine"],
        "devices": [torch.device("cpu"), torch.device("cuda", 1)],
        "keys": {
            (1, "a"): 1,
            torch.int8: 2,
            b"raw": 3,
            None: 4,
            2.5: 5,
            True: 6,
            torch.Size([7]): 7,
        },
        "bytes": [b"abc", b"\xff\0", bytearray(b"abc"), bytearray()],
        "numbers": [1.0, -0.0, float("inf"), float("nan"), 1 + 2j, True],
        "set": {1, "a", (2, 3)},
        "counter": collections.Counter("aab"),
        "parameters": [tied, tied, torch.nn.Parameter(torch.ones(1), requires_grad=False)],
        "attributes": [
            labelled(torch.ones(2), note=("a", torch.zeros(1))),
            labelled(torch.nn.Parameter(torch.ones(2)), decay=False),
            labelled(torch.eye(2).to_sparse(), note=1),
            torch.nn.Buffer(torch.ones(2), persistent=False),
        ],
        "storage": torch.arange(3, dtype=torch.int16)._typed_storage(),
    }


def other_types():
    """What needs weights_only=False."""
    grid = np.arange(6).reshape(2, 3)
    boxed = np.empty((), dtype=object)
    boxed[()] = collections.OrderedDict(a=1)
    return {
        "empty bytes": b"",
        "frozenset": frozenset({1, frozenset({2})}),
        "deques": [collections.deque([1, 2], maxlen=3), collections.deque()],
        "defaultdicts": [collections.defaultdict(kind, a=1) for kind in (list, int, str, None)],
        "mt19937": np.random.RandomState(3).get_state(),
        "scalars": [
            np.float16(0.1),
            np.float32(0.1),
            np.float64(0.1),
            np.int8(-5),
            np.uint64(2**64 - 1),
            np.bool(True),
            np.complex64(1j),
            np.str_("é☃"),
            np.str_(""),
            np.bytes_(b"ab"),
        ],
        "by scalar": {np.int64(3): np.float32(2), "best": np.float64(0.5)},
        "arrays": [
            grid,
            np.asfortranarray(grid),
            grid[:0],
            grid.astype("f2"),
            grid > 2,
            np.array(2.5),
        ],
        "strings": [
            np.array([["a", "bé"], ["", "\U0001f600"]], dtype="U5"),
            np.array([b"a", b"bc"]),
            np.array("one"),
            np.empty((0, 2), dtype="U1"),
        ],
        "objects": [np.array([{"a": 1}, None, np.float32(1)], dtype=object), boxed],
    }


def exactly(data):
    """In a form that == compares by type, contents and attributes."""
    kind = type(data)
    if isinstance(data, np.ndarray):
        return kind, data.dtype.str, data.shape, data.flags.f_contiguous, exactly(data.tolist())
    if isinstance(data, torch.storage.TypedStorage):
        return kind, data.dtype, data._untyped_storage.tolist()
    if isinstance(data, torch.Tensor):
        contents = data.detach().to_dense().tolist()
        return kind, data.dtype, data.layout, data.requires_grad, contents, exactly(vars(data))
    if isinstance(data, dict):
        entries = [exactly(entry) for entry in data.items()]
        attributes = getattr(data, "__dict__", None)
        return (
            kind,
            entries,
            getattr(data, "default_factory", None),
            attributes and exactly(attributes),
        )
    if isinstance(data, set | frozenset):
        return kind, sorted(repr(exactly(item)) for item in data)
    if isinstance(data, list | tuple | collections.deque):
        return kind, [exactly(item) for item in data], getattr(data, "maxlen", None)
    return kind, repr(data)


def differences(got, expected):
    assert list(got) == list(expected)
    return {key: got[key] for key in expected if exactly(got[key]) != exactly(expected[key])}


if __name__ == "__main__":
    action, path = sys.argv[1:]
    everything = python_types() | other_types()
    if action == "write":
        torch.save(everything, path)
    elif changed := differences(torch.load(path, weights_only=False), everything):
        sys.exit(f"changed: {changed}")
