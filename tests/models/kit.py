"""What the tests of whole models share."""

import json
import re
import zipfile
from pathlib import Path

import torch
from harness.errors import fails
from torch.utils._pytree import tree_leaves, tree_structure


class Loaded:
    """A module in libtorchc, called as one in Python is."""

    def __init__(self, lib, handle):
        self.lib, self.handle = lib, handle

    def __call__(self, *arguments, **keywords):
        return self.lib.read(self.lib.module_call(self.handle, arguments, keywords))

    def __getattr__(self, name):
        return lambda *arguments: getattr(self.lib, f"module_{name}")(self.handle, *arguments)


class Function(torch.nn.Module):
    """A module from a function, whose first parameter is the module, and from its members."""

    def __init__(self, function, **members):
        super().__init__()
        self.forward = function.__get__(self)
        for name, member in members.items():
            setattr(self, name, member)


def export(function, arguments, keywords=None, shapes=None, **members):
    module = function if isinstance(function, torch.nn.Module) else Function(function, **members)
    return torch.export.export(module, arguments, keywords, dynamic_shapes=shapes)


def assert_same(actual, expected, **tolerance):
    assert tree_structure(actual) == tree_structure(expected)
    for ours, theirs in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        if isinstance(theirs, torch.Tensor):
            torch.testing.assert_close(ours, theirs.detach(), equal_nan=True, **tolerance)
        else:
            assert (type(ours), ours) == (type(theirs), theirs)


def refused(kind, cause):
    return fails(kind, re.escape(cause))


def megabytes(lib, measure):
    """VmRSS or VmHWM of libtorchc's process."""
    status = Path(f"/proc/{lib.process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) // 1024


def edit_archive(path, suffix, change):
    """Rewrites one entry. `change` edits JSON in place, or else returns the new bytes."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    [name] = (name for name in entries if name.endswith(suffix))
    if suffix.endswith(".json"):
        document = json.loads(entries[name])
        replaced = change(document)
        entries[name] = replaced if isinstance(replaced, bytes) else json.dumps(document)
    else:
        entries[name] = change(entries[name])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return path
