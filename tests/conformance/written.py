"""Samples for operators whose arguments must agree in ways that no schema tells."""

import torch

from conformance.cases import SEED, Case, Made
from conformance.overloads import find
from conformance.stock import freeze

rand, ints = torch.randn, torch.tensor


def call(name, /, *arguments, **keywords):
    return name, freeze(find(name).named(arguments, keywords))


def made(name, /, *arguments, **keywords):
    return Made(*call(name, *arguments, **keywords))


def opaque(name, /, *arguments):
    return Made(*call(name, *arguments), opaque=True)


def convolutions():
    image, volume = rand(2, 4, 9, 8), rand(2, 4, 7, 6, 8)
    flat, deep, bias = rand(4, 4, 3, 2), rand(4, 4, 2, 3, 2), rand(4)
    yield call("thnn_conv2d", image, flat, [3, 2], bias, [2, 1], [1, 0])
    yield call("slow_conv3d_forward", volume, deep, [2, 3, 2], bias, [2, 1, 1], [1, 0, 1])
    yield call("slow_conv_dilated2d", image, flat, [3, 2], bias, [2, 1], [1, 0], [1, 2])
    yield call("slow_conv_dilated3d", volume, deep, [2, 3, 2], bias, [2] * 3, [1] * 3, [1, 1, 2])
    yield call("slow_conv_transpose2d", image, flat, [3, 2], bias, [2, 3], [1, 0], [0, 1], [1, 2])
    steps = ([2, 2, 3], [1, 0, 1], [0, 1, 2], [1, 2, 1])
    yield call("slow_conv_transpose3d", volume, deep, [2, 3, 2], bias, *steps)
    yield call("mkldnn_convolution", image, flat, bias, [1, 0], [2, 1], [1, 2], 1)
    yield call("conv_tbc", rand(6, 2, 3), rand(3, 3, 4), bias, 1)
    yield call("col2im", rand(1, 8, 12), [5, 6], [2, 2], [1, 2], [1, 0], [2, 1])


def recurrences():
    def layer(gates):
        return [rand(gates * 4, 3), rand(gates * 4, 4), rand(gates * 4), rand(gates * 4)]

    def state(name, *shape):
        return [rand(shape), rand(shape)] if name == "lstm" else rand(shape)

    for name, gates in {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}.items():
        yield call(f"{name}_cell", rand(2, 3), state(name, 2, 4), *layer(gates))
        for train, both_ways, batch_first in ((True, False, False), (False, True, False),
                                              (False, False, True)):  # fmt: skip
            hidden = state(name, 1 + both_ways, 2, 4)
            weights = layer(gates) + layer(gates) * both_ways
            shared = (hidden, weights, True, 1, 0.0, train, both_ways)
            steps = rand(2, 5, 3) if batch_first else rand(5, 2, 3)
            yield call(f"{name}.input", steps, *shared, batch_first)
            yield call(f"{name}.data", rand(5, 3), ints([2, 2, 1]), *shared)
        weights = [torch.randint(-9, 9, (gates * 4, size), dtype=torch.int8) for size in (3, 4)]
        packed = [opaque("fbgemm_pack_quantized_matrix", weight) for weight in weights]
        offsets = [weight.sum(1, dtype=torch.int32) for weight in weights]
        parts = (*weights, *layer(gates)[2:], *packed, *offsets, 0.02, 0.03, 0, 1)
        yield call(f"quantized_{name}_cell", rand(2, 3), state(name, 2, 4), *parts)


def sparse():
    dense = rand(4, 6).relu()
    coo, csr, csc = dense.to_sparse(), dense.to_sparse_csr(), dense.to_sparse_csc()
    for name, tensor in {
        "indices": coo,
        "values": coo,
        "crow_indices": csr,
        "col_indices": csr,
        "ccol_indices": csc,
        "row_indices": csc,
    }.items():
        yield call(name, tensor)
    repeats = torch.sparse_coo_tensor([[1, 0, 1]], rand(3), (4,))
    for name in ("coalesce", "is_coalesced", "sparse_dim", "dense_dim", "to_dense"):
        yield from (call(name, tensor) for tensor in (coo, repeats))
    for name in ("smm", "hspmm"):
        yield call(name, coo, rand(6, 3))
    yield call("sspaddmm", coo, rand(4, 3).to_sparse(), rand(3, 6), beta=0.5, alpha=2)
    yield call("sparse_sampled_addmm", csr, rand(4, 3), rand(3, 6), beta=0.5, alpha=2)
    for tensor in (coo, csr):
        yield call("copy_", tensor * 2, tensor)
    yield call("sparse_mask", rand(4, 6), coo)
    yield call("native_norm", coo, 3)
    yield call("native_norm.ScalarOpt_dim_dtype", coo, 3, [0, 1], False, None)
    yield call("sparse_resize_", coo, [5, 7], 2, 0)
    yield call("sparse_resize_and_clear_", coo, [5, 7, 2], 2, 1)
    yield call("resize_as_sparse_", coo, rand(5, 7).to_sparse())
    yield call("copy_sparse_to_sparse_", coo, rand(4, 6).relu().to_sparse())


def sparse_factories():
    dense, size = rand(4, 6).relu(), [4, 6]
    coo = dense.to_sparse()
    options = {"dtype": torch.float32, "layout": torch.sparse_coo}
    yield call("sparse_coo_tensor.size", size, **options)
    yield call("sparse_coo_tensor.indices", coo.indices(), coo.values(), **options)
    yield call("sparse_coo_tensor.indices_size", coo.indices(), coo.values(), size, **options)
    for kind, overload in {"csr": "crow_col", "csc": "ccol_row"}.items():
        for name, block in ((kind, None), (f"b{kind[1:]}", (2, 3))):
            options["layout"] = getattr(torch, f"sparse_{name}")
            tensor = dense.to_sparse(layout=options["layout"], blocksize=block)
            parts = [getattr(tensor, f"{part}_indices")() for part in overload.split("_")]
            parts.append(tensor.values())
            for factory in (f"{name}_tensor.{overload}", "compressed_tensor.comp_plain"):
                yield call(f"sparse_{factory}_value", *parts, **options)
                yield call(f"sparse_{factory}_value_size", *parts, size, **options)


def quantized():
    def whole(*shape):
        return made("quantize_per_tensor", rand(shape), 0.1, 30, torch.quint8)

    scales, zeros, matrix = ints([0.1, 0.2, 0.05]), ints([3, 10, 7]), rand(2, 3)
    by_channel = call("quantize_per_channel", matrix, scales.double(), zeros, 1, torch.qint8)
    yield by_channel
    yield call("quantize_per_tensor", matrix, 0.1, 30, torch.quint8)
    yield call("quantize_per_tensor.tensor_qparams", matrix, scales[0], zeros[0], torch.qint8)
    yield call("quantize_per_tensor.tensors", [matrix, rand(4)], scales, zeros, torch.quint8)
    yield call("quantize_per_tensor_dynamic", matrix, torch.quint8, True)
    for name in ("q_scale", "q_zero_point", "int_repr", "qscheme", "dequantize.self"):
        yield call(name, whole(2, 3))
    for name in ("q_per_channel_scales", "q_per_channel_zero_points", "q_per_channel_axis"):
        yield call(name, Made(*by_channel))
    yield call("dequantize.tensors", [whole(3), whole(2, 2)])
    yield call("empty_quantized", [2, 5], whole(3))
    for rank in (1, 2, 3):
        window = ([3] * rank, [2] * rank, [1] * rank, [1] * rank, True)
        yield call(f"quantized_max_pool{rank}d", whole(2, 3, *[6] * rank), *window)
    statistics = (rand(3), rand(3), rand(3), torch.rand(3))
    yield call("quantized_batch_norm", whole(2, 3, 4, 4), *statistics, 1e-3, 0.2, 60)
    for name in ("", "_cachemask"):
        yield call(f"fake_quantize_per_channel_affine{name}", matrix, scales, zeros.int(), 1, 0, 15)
        yield call(f"fake_quantize_per_tensor_affine{name}", matrix, 0.1, 3, 0, 15)
    observer = (ints([1]), ints([1]), ints([-0.5]), ints([0.7]), ints([1.0]), ints([0]).int())
    yield call("fused_moving_avg_obs_fake_quant", matrix, *observer, 0.1, 0, 255, 0)
    yield call("choose_qparams_optimized", rand(40), 40, 20, 0.16, 4)


def packed_products():
    inputs, bias, weight = rand(2, 8), rand(4), torch.randint(-9, 9, (4, 8), dtype=torch.int8)
    halves = opaque("fbgemm_pack_gemm_matrix_fp16", rand(4, 8))
    yield call("fbgemm_pack_gemm_matrix_fp16", rand(4, 8))
    yield call("fbgemm_pack_quantized_matrix", weight)
    yield call("fbgemm_pack_quantized_matrix.KN", weight, 8, 4)
    packed = (opaque("fbgemm_pack_quantized_matrix", weight), weight.sum(1, dtype=torch.int32))
    for suffix in ("", "_fp32_activation"):
        yield call(f"fbgemm_linear_fp16_weight{suffix}", inputs, halves, bias)
        yield call(f"fbgemm_linear_int8_weight{suffix}", inputs, weight, *packed, 0.1, 0, bias)


def onednn():
    def blocked(*shape):
        return made("to_mkldnn", rand(shape))

    yield call("mkldnn_linear", blocked(2, 3), blocked(4, 3), blocked(4))
    yield call("mkldnn_adaptive_avg_pool2d", blocked(1, 2, 4, 6), [2, 3])
    out = blocked(1, 2, 2, 3)
    yield call("mkldnn_adaptive_avg_pool2d.out", blocked(1, 2, 4, 6), [2, 3], out=out)
    for rank in (2, 3):
        window = ([3] * rank, [2] * rank, [1] * rank)
        yield call(f"mkldnn_max_pool{rank}d", blocked(1, 2, *[6] * rank), *window)
        yield call(f"mkldnn_reorder_conv{rank}d_weight", blocked(4, 2, *[3] * rank))
    weights, state = (rand(16, 3), rand(16, 4), rand(16), rand(16)), (rand(2, 4), rand(2, 4))
    settings = (False, [], 2, 4, 1, True, False, False, False)
    yield call("mkldnn_rnn_layer", rand(5, 2, 3), *weights, *state, *settings)


def large():
    """Big enough for the kernels that torchc replaces."""

    def small(*shape):
        return rand(shape) / 20

    left, right = small(130, 150), small(150, 270)
    for a, b in ((left, right), (left.T.contiguous().T, right.T.contiguous().T)):
        yield call("mm", a, b)
        yield call("addmm", small(270), a, b)
    yield call("addmm", small(130, 1), left, right)
    yield call("addmm", small(130, 270), left, right, beta=0.5, alpha=2)
    yield call("linear", small(2, 65, 150), right.T, small(270))
    yield call("matmul", small(2, 65, 150), right)
    yield call("conv2d", small(4, 16, 16, 16), small(32, 16, 3, 3), small(32), [1, 1], [1, 1])


def telling():
    """Where op_db's samples would give the same result with two arguments swapped."""
    for name in ("allclose", "isclose"):
        yield call(name, ints([10.0]), ints([15.0]), 0.4, 0.01)
    yield call("nan_to_num", ints([torch.nan, torch.inf, -torch.inf]), 1.0, 2.0, 3.0)
    yield call("addmv", rand(2), rand(2, 3), rand(3), beta=0.5, alpha=2)
    yield call("can_cast", torch.float32, torch.int64)
    rows = ints([[2, 1], [2, 1], [0, 3]])
    for inverse in (True, False):
        yield call("unique_dim", rows, 0, True, inverse, not inverse)
        yield call("unique_dim_consecutive", rows, 0, inverse, not inverse)
    for name in ("upsample_bilinear2d", "upsample_bicubic2d"):
        yield call(name, rand(1, 1, 3, 3), [4, 7], False, 1.5, 2.5)
    spectrum = ints([10.0, 1.0, 0.2]).diag()
    for name in ("linalg_pinv", "linalg_matrix_rank"):
        yield call(f"{name}.atol_rtol_float", spectrum, atol=0.5, rtol=0.001)
        yield call(f"{name}.atol_rtol_tensor", spectrum, atol=ints(0.5), rtol=ints(0.001))


def others():
    matrix = rand(3, 4)
    yield call("affine_grid_generator", rand(2, 2, 3), [2, 1, 3, 4], False)
    yield call("batch_norm_update_stats", rand(4, 3, 2), rand(3), torch.rand(3), 0.3)
    yield call("glu_jvp", rand(3, 2), matrix, rand(3, 4), 1)
    yield call("gradient.tensorarrayint", matrix, spacing=[ints([0.0, 1.0, 3.0])], dim=0)
    yield call("float_power_.Scalar", matrix.double(), 3)
    yield call("float_power_.Tensor", matrix.double().abs(), rand(4))
    yield call("from_file", __file__, False, 16, dtype=torch.uint8)
    yield call("unflatten_dense_tensors", rand(14), [matrix, rand(2)])
    yield call("range.step", 1, 9, 2)
    yield call("linalg_cond.p_str", rand(3, 3), "fro")
    # It does not resize `out`, and writes past the end of an empty one.
    yield call("rrelu_with_noise.out", matrix, rand(3, 4), 0.1, 0.4, True, out=rand(3, 4))
    storage = rand(12).untyped_storage()
    yield call("set_.source_Storage", matrix, storage)
    yield call("set_.source_Tensor", matrix, rand(5, 2).T)
    for stride in ([], [1, 2]):
        yield call("set_.source_Storage_storage_offset", matrix, storage, 1, [2, 3], stride)
        yield call("set_.source_Tensor_storage_offset", matrix, rand(12), 1, [2, 3], stride)
    yield call("set_", matrix)
    ragged = opaque("_nested_tensor_from_tensor_list", [rand(2, 3), rand(1, 3)])
    for name in ("to_padded_tensor", "nested_to_padded_tensor"):
        yield call(name, ragged, 0.5, [2, 3, 4])
    yield call("retain_grad", made("requires_grad_", matrix))
    for name in ("sym_constrain_range", "sym_constrain_range_for_size"):
        yield from (call(name, size, min=3, max=9) for size in (1, 5, 12))


def cases():
    torch.default_generator.manual_seed(SEED)
    for group in (
        convolutions,
        recurrences,
        sparse,
        sparse_factories,
        quantized,
        packed_products,
        onednn,
        large,
        telling,
        others,
    ):
        for name, arguments in group():
            yield Case(name, arguments, "float32", frozenset({"written"}))
