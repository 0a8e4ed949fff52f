"""The oracle: Python PyTorch, in a process that never loads libtorchc."""

import ctypes
from functools import cache

import torch
from harness.channel import map_leaves
from harness.data import Enum, TorchcError
from harness.remote import ENUM_TYPES, from_enum, to_enum
from torch.testing._internal.common_dtype import get_all_dtypes

from conformance.cases import Buffer, Made, Seeded, View, build, observe
from conformance.overloads import find

DTYPES = (torch.float32, torch.float64, torch.int64, torch.bool, torch.bfloat16, torch.complex64)
ERROR_KINDS = {
    RuntimeError: "runtime",
    ValueError: "value",
    IndexError: "index",
    KeyError: "key",
    TypeError: "type",
    NotImplementedError: "not_implemented",
    torch.OutOfMemoryError: "out_of_memory",
    torch.linalg.LinAlgError: "linalg",
}
QSCHEMES = ("per_tensor_affine", "per_channel_affine")


class NoAnswerError(Exception):
    """The arguments do not fit the schema, or PyTorch made a malformed tensor of them."""


def name_of(dtype):
    return str(dtype).removeprefix("torch.")


@cache
def dtypes_by_number():
    dtypes = get_all_dtypes(include_complex32=True)
    return {torch.ops.prim.dtype(torch.empty(0, dtype=dtype)): dtype for dtype in dtypes}


def result_as_data(result, type_name):
    """torch.ops returns enums as numbers."""
    if type_name == "ScalarType":
        return to_enum(dtypes_by_number().get(result, result))
    return Enum("QScheme", QSCHEMES[result]) if type_name == "QScheme" else result


class Stock:
    def call(self, name, arguments):
        overload = find(name)
        try:
            returned = overload.operator(**arguments)
        except tuple(ERROR_KINDS) as error:
            if "Declaration: aten::" in str(error):
                raise NoAnswerError(str(error)) from None
            raise TorchcError(ERROR_KINDS[type(error)], str(error)) from None
        results = (returned,) if len(overload.results) == 1 else returned or ()
        return tuple(map(result_as_data, results, overload.results))

    def storage(self, data):
        storage = torch.UntypedStorage(len(data))
        ctypes.memmove(storage.data_ptr(), data, len(data))
        return storage

    def view(self, storage, view):
        tensor = torch.empty(0, dtype=getattr(torch, view.dtype))
        return tensor.set_(storage, view.offset, view.shape, view.strides)

    def generator(self, seed):
        return torch.Generator().manual_seed(seed)

    def plain(self, leaf):
        return from_enum(leaf) if isinstance(leaf, Enum) else leaf

    def seed(self, seed):
        torch.default_generator.manual_seed(seed)

    def is_tensor(self, leaf):
        return isinstance(leaf, torch.Tensor)

    def tracked(self, tensor):
        return tensor.requires_grad

    def version(self, tensor):
        return tensor._version

    def gradients(self, outputs, sources, weights):
        try:
            return torch.autograd.grad(outputs, sources, weights, allow_unused=True)
        except tuple(ERROR_KINDS) as error:
            raise TorchcError(ERROR_KINDS[type(error)], str(error)) from None

    def describe(self, tensor):
        if min(tensor.shape, default=0) < 0:
            raise NoAnswerError(tensor.shape)
        strided = tensor.layout == torch.strided
        values = tensor.dequantize() if tensor.is_quantized else tensor.detach().to_dense()
        values = torch.empty(values.shape, dtype=values.dtype).copy_(values)
        fields = {
            "dtype": name_of(tensor.dtype),
            "layout": to_enum(tensor.layout).name,
            "shape": tuple(tensor.shape),
            "strides": tensor.stride() if strided else (0,) * tensor.dim(),
            "offset": tensor.storage_offset() if strided else 0,
            "requires_grad": tensor.requires_grad,
            "data": ctypes.string_at(values.data_ptr(), values.nbytes),
        }
        has_memory = strided and tensor.numel() > 0 and not tensor._is_zerotensor()
        return fields, tensor._cdata, tensor.untyped_storage().data_ptr() if has_memory else None


def expect(case):
    """What PyTorch does with the case; None if it has no answer."""
    try:
        return observe(Stock(), case)
    except NoAnswerError:
        return None


def thaw(data):
    return build(Stock(), data, {})


def freeze_sparse(tensor):
    options = {"size": list(tensor.shape), "dtype": tensor.dtype, "layout": tensor.layout}
    if tensor.is_sparse:
        parts = {"indices": tensor._indices(), "values": tensor._values()}
        parts["is_coalesced"] = tensor.is_coalesced()
        return Made("sparse_coo_tensor.indices_size", freeze(parts | options))
    by_rows = tensor.layout in (torch.sparse_csr, torch.sparse_bsr)
    parts = {
        "compressed_indices": tensor.crow_indices() if by_rows else tensor.ccol_indices(),
        "plain_indices": tensor.col_indices() if by_rows else tensor.row_indices(),
        "values": tensor.values(),
    }
    return Made("sparse_compressed_tensor.comp_plain_value_size", freeze(parts | options))


def freeze(data):
    """Plain data for PyTorch's objects. Tensors that share memory still do."""
    buffers = {}

    def freeze_storage(storage):
        if storage._cdata not in buffers:
            data = ctypes.string_at(storage.data_ptr(), storage.nbytes())
            buffers[storage._cdata] = Buffer(data), storage
        return buffers[storage._cdata][0]

    def freeze_tensor(tensor):
        if tensor.layout != torch.strided:
            return freeze_sparse(tensor.detach())
        layout = (tuple(tensor.shape), tensor.stride(), tensor.storage_offset())
        frozen = View(freeze_storage(tensor.untyped_storage()), name_of(tensor.dtype), *layout)
        frozen = Made("_conj", {"self": frozen}) if tensor.is_conj() else frozen
        return Made("_neg_view", {"self": frozen}) if tensor.is_neg() else frozen

    def freeze_leaf(leaf):
        match leaf:
            case torch.Tensor():
                return freeze_tensor(leaf)
            case torch.UntypedStorage():
                return freeze_storage(leaf)
            case torch.Generator():
                return Seeded(leaf.initial_seed() % 2**63)
        return to_enum(leaf) if type(leaf) in ENUM_TYPES else leaf

    return map_leaves(data, freeze_leaf)
