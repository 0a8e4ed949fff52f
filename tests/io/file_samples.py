"""Data as people save it, and ways to write it, for the tests and the fuzzers' seeds."""

import collections
import io
import json
import struct
import warnings
import zipfile

import numpy as np
import torch

DTYPES = sorted({v for v in vars(torch).values() if isinstance(v, torch.dtype)}, key=str)
# Python cannot save the integers of under 8 bits, and quantized tensors have samples of their own.
PLAIN_DTYPES = [
    dtype
    for dtype in DTYPES
    if dtype in torch.storage._new_dtypes() | torch.storage._dtype_to_storage_type_map().keys()
    and not str(dtype).startswith("torch.q")
]
NUMPY_CODES = ["b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


def pattern(dtype, rows=2):
    """Three columns of any dtype."""
    numbers = torch.arange(rows * 3 * dtype.itemsize) % (2 if dtype == torch.bool else 61)
    return numbers.to(torch.uint8).view(dtype).view(rows, 3)


def trained():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    optimizer = torch.optim.Adam(model.parameters())
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [3, 7])
    model(torch.randn(4, 3)).square().sum().backward()
    optimizer.step()
    return model, optimizer, scheduler


def checkpoint():
    model, optimizer, scheduler = trained()
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "scheduler": scheduler.state_dict(),
        "step": 2**40,
    }


def python_data():
    return {
        "integers": [0, -1, 255, 256, 65536, 2**31, -(2**31) - 1, -(2**63), 2**63, 2**64 - 1],
        "others": (None, True, False, 0.1, float("inf"), 1 - 2j, (), [], {}),
        "text": ["", "naïve ☃ \U0001f600", "two\nlines\0", b"", bytes(range(256))],
        "keys": {1: 2, 2.5: 3, None: 4, (1, ("a", 2)): 5},
        "torch": [torch.bfloat16, torch.sparse_csr, torch.device("cpu"), torch.device("cuda:1")],
    }


def containers():
    return [
        collections.defaultdict(list, a=[1]),
        collections.Counter("aab"),
        collections.deque([1, 2], maxlen=3),
        {7},
        frozenset({8}),
        bytearray(b"\xffa"),
        bytearray(),
        torch.Size([2, 3]),
    ]


def views():
    base = torch.arange(24.0).view(4, 6)
    return {
        "base": base,
        "again": base,
        "transposed": base.t(),
        "sliced": base[1:, ::2],
        "expanded": base[0, 0].expand(5, 2),
        "scalar": base[3, 5],
        "empty": base[:0],
    }


def special_tensors():
    labelled = torch.ones(2)
    labelled.note = "an attribute"
    parameter = torch.nn.Parameter(torch.ones(2))
    parameter.note = "an attribute"
    numbers = torch.tensor([1 + 2j, 3 - 4j])
    return {
        "parameter": torch.nn.Parameter(torch.arange(3.0)),
        "frozen": torch.nn.Parameter(torch.arange(3.0), requires_grad=False),
        "leaf": torch.ones(2, requires_grad=True),
        "labelled": labelled,
        "labelled parameter": parameter,
        "buffer": torch.nn.Buffer(torch.ones(2)),
        "conjugate": numbers.conj(),
        "negative": numbers._neg_view(),
        "channels last": torch.arange(24.0).view(1, 2, 3, 4).to(memory_format=torch.channels_last),
        "no elements": torch.empty(0, 3),
    }


def sparse_tensors():
    dense = torch.arange(16.0).view(4, 4).triu()
    with warnings.catch_warnings(action="ignore"):
        return {
            "coo": dense.to_sparse(),
            "hybrid": dense.to_sparse(1),
            "uncoalesced": torch.sparse_coo_tensor([[1, 1, 0]], [1.0, 2.0, 3.0], [3]),
            "csr": dense.to_sparse_csr(),
            "csc": dense.to_sparse_csc(),
            "bsr": dense.to_sparse_bsr((2, 2)),
            "bsc": dense.to_sparse_bsc((2, 2)),
        }


def quantized_tensors():
    real = torch.arange(6.0).view(2, 3)
    scales, zero_points = torch.tensor([0.5, 0.25]), torch.tensor([1, 2])
    with warnings.catch_warnings(action="ignore"):
        return {
            "per tensor": torch.quantize_per_tensor(real, 0.5, 3, torch.quint8),
            "per channel": torch.quantize_per_channel(real, scales, zero_points, 0, torch.qint8),
        }


def numpy_data():
    grid = np.arange(24).reshape(2, 3, 4)
    return {
        "scalars": [np.float64(0.1), np.float32(2), np.int64(-5), np.bool(True), np.str_("é")],
        "arrays": [grid, np.asfortranarray(grid), grid.transpose(1, 0, 2), grid[:, ::2], grid[:0]],
        "big-endian": grid.astype(">f4"),
        "strings": np.array([["a", "bé"], ["", "☃\U0001f600"]]),
        "objects": np.array([{"a": 1}, None], dtype=object),
    }


def torch_bytes(data, legacy=False, **options):
    buffer = io.BytesIO()
    torch.save(data, buffer, _use_new_zipfile_serialization=not legacy, **options)
    return buffer.getvalue()


def numpy_bytes(save, *arguments, **keywords):
    buffer = io.BytesIO()
    save(buffer, *arguments, **keywords)
    return buffer.getvalue()


def safetensors_bytes(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def zip_bytes(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def zip_entries(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
