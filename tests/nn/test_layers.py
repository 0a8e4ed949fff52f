"""The layers and options that PyTorch's samples leave out."""

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from nn.replay import assert_close, both, construct, replay_call, replay_module
from torch import nn

torch.manual_seed(0)


def x(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


def given(*arguments, **keywords):
    return arguments, keywords


def unpooling(dims):
    pool = getattr(nn, f"MaxPool{dims}d")(2, return_indices=True)
    cls = getattr(nn, f"MaxUnpool{dims}d")
    even, odd = (pool(x(2, 3, *[size] * dims)) for size in (4, 5))
    return [(cls, given(2), given(*even)), (cls, given(2), given(*odd, [5] * dims))]


WORDS = torch.tensor([[1, 2, 0], [4, 2, 2]])
TOKENS = x(2, 5, 8)
CAUSAL = nn.Transformer.generate_square_subsequent_mask(5, dtype=torch.float64)
PACKED = nn.utils.rnn.pack_padded_sequence(x(4, 3, 2), [2, 4, 3], enforce_sorted=False)
FIRST = {"batch_first": True}
ENCODER_LAYER = nn.TransformerEncoderLayer(8, 2, 16, **FIRST)


def padding(*lengths):
    return torch.arange(5) >= torch.tensor(lengths).unsqueeze(1)


CASES = [
    (nn.Identity, given(), given(x(3))),
    (nn.Flatten, given(), given(x(2, 3, 4))),
    (nn.Flatten, given(0, 1), given(x(2, 3, 4))),
    (nn.Unflatten, given(1, (2, -1)), given(x(2, 6))),
    (nn.Hardsigmoid, given(), given(x(9))),
    (nn.RReLU, given(0.1, 0.4), given(x(9))),
    (nn.Softmax, given(), given(x(2, 3, 4))),
    (nn.Dropout, given(0.3), given(x(40))),
    (nn.Dropout1d, given(), given(x(8, 3))),
    (nn.Dropout2d, given(), given(x(2, 8, 3, 3))),
    (nn.Dropout3d, given(), given(x(8, 2, 2, 2))),
    (nn.AlphaDropout, given(0.3), given(x(40))),
    (nn.FeatureAlphaDropout, given(), given(x(2, 8, 3))),
    (nn.PixelShuffle, given(2), given(x(1, 8, 2, 2))),
    (nn.PixelUnshuffle, given(2), given(x(1, 2, 4, 4))),
    (nn.ChannelShuffle, given(2), given(x(1, 6, 2, 2))),
    (nn.Fold, given((4, 5), 2), given(x(1, 8, 12))),
    (nn.Unfold, given((2, 3), padding=1, stride=2), given(x(1, 2, 4, 5))),
    (nn.Upsample, given(scale_factor=2), given(x(1, 2, 3))),
    (nn.Upsample, given((5, 7), mode="bicubic", align_corners=True), given(x(1, 2, 3, 4))),
    (nn.UpsamplingNearest2d, given(5), given(x(1, 2, 3, 4))),
    (nn.UpsamplingBilinear2d, given(scale_factor=(1.5, 2.0)), given(x(1, 2, 3, 4))),
    (nn.CrossMapLRN2d, given(3, 0.1), given(x(2, 6, 3, 3))),
    (nn.PairwiseDistance, given(1.5, keepdim=True), given(x(3, 4), x(3, 4))),
    (nn.CosineSimilarity, given(0), given(x(3, 4), x(3, 4))),
    (nn.TripletMarginLoss, given(0.5, swap=True), given(x(3, 4), x(3, 4), x(3, 4))),
    (nn.TripletMarginWithDistanceLoss, given(swap=True), given(x(3, 4), x(3, 4), x(3, 4))),
    (
        nn.TripletMarginWithDistanceLoss,
        given(distance_function=nn.CosineSimilarity(), reduction="none"),
        given(x(3, 4), x(3, 4), x(3, 4)),
    ),
    *unpooling(1),
    *unpooling(2),
    *unpooling(3),
    (nn.Conv1d, given(2, 4, 4, padding="same", padding_mode="circular"), given(x(2, 2, 7))),
    (nn.Conv2d, given(2, 4, (2, 3), 2, (1, 2), 2, 2, False, "reflect"), given(x(2, 7, 7))),
    (nn.ConvTranspose2d, given(2, 4, 3, 2, 1, groups=2), given(x(1, 2, 4, 4), (1, 4, 8, 7))),
    (nn.ConvTranspose1d, given(2, 3, 3, 2, 1, 1, dilation=2), given(x(2, 4))),
    (nn.BatchNorm1d, given(3, momentum=None, bias=False), given(x(4, 3))),
    (nn.Embedding, given(5, 3, -1, 0.5, 1.0, True), given(WORDS)),
    (nn.Embedding, given(5, 3, sparse=True, _weight=torch.randn(5, 3)), given(WORDS)),
    (nn.EmbeddingBag, given(5, 3, 0.5, mode="max", padding_idx=2), given(WORDS)),
    (
        nn.EmbeddingBag,
        given(5, 3, mode="sum", include_last_offset=True),
        given(WORDS.flatten(), torch.tensor([0, 2, 6]), x(6)),
    ),
    (
        nn.AdaptiveLogSoftmaxWithLoss,
        given(16, 10, [3, 6], 2.0, True),
        given(x(5, 16), torch.tensor([0, 9, 4, 2, 6])),
    ),
    (nn.AdaptiveLogSoftmaxWithLoss, given(16, 10, [3]), given(x(16), torch.tensor(7))),
    (
        nn.LSTM,
        given(2, 4, 2, dropout=0.5, bidirectional=True, proj_size=3),
        given(PACKED, (x(4, 3, 3), x(4, 3, 4))),
    ),
    (nn.GRU, given(2, 4, 2, False, True), given(PACKED, hx=x(2, 3, 4))),
    (
        nn.MultiheadAttention,
        given(8, 2, 0.3, kdim=3, vdim=4, add_bias_kv=True, add_zero_attn=True, **FIRST),
        given(x(2, 4, 8), x(2, 5, 3), x(2, 5, 4), padding(5, 3), average_attn_weights=False),
    ),
    (nn.MultiheadAttention, given(8, 2, **FIRST), given(TOKENS, TOKENS, TOKENS, padding(5, 3))),
    (nn.TransformerEncoderLayer, given(8, 2, 16, 0.3, nn.SiLU(), **FIRST), given(TOKENS)),
    (nn.TransformerEncoder, given(ENCODER_LAYER, 2), given(TOKENS, CAUSAL)),
    # Little padding and much, which take different paths, and padding at the start.
    *[
        (nn.TransformerEncoder, given(ENCODER_LAYER, 2, nn.LayerNorm(8)), given(TOKENS, None, mask))
        for mask in (padding(5, 4), padding(1, 2), padding(5, 3).flip(1))
    ],
    (
        nn.TransformerDecoder,
        given(nn.TransformerDecoderLayer(8, 2, 16, norm_first=True, **FIRST), 2),
        given(TOKENS, x(2, 5, 8), CAUSAL, memory_key_padding_mask=padding(5, 3)),
    ),
    (
        nn.Transformer,
        given(8, 2, 2, 1, 16, 0.2, "gelu"),
        given(x(4, 2, 8), x(5, 2, 8), None, CAUSAL),
    ),
]


@pytest.mark.parametrize(("cls", "made_with", "called_with"), CASES)
def test_a_layer_matches_python(lib, cls, made_with, called_with):
    replay_module(lib, cls, made_with, called_with)


def test_a_large_encoder_matches_python_on_the_tuned_products(lib):
    ours, theirs = both(lib, nn.TransformerEncoderLayer, (128, 4, 512), FIRST)
    lib.module_eval(ours)
    replay_call(lib, ours, theirs.eval(), [torch.randn(4, 32, 128)], grad=False)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_stretch_of_convolutions_gives_pythons_values_and_layout(lib, channels):
    pairs = [
        both(lib, cls, arguments)
        for cls, *arguments in (
            (nn.Conv2d, channels, 4, 3),
            (nn.BatchNorm2d, 4),
            (nn.ReLU,),
            (nn.MaxPool2d, 2),
            (nn.Conv2d, 4, 6, 3),
            (nn.Dropout,),
        )
    ]
    ours, theirs = zip(*pairs, strict=True)
    ours, theirs = lib.nn_Sequential(ours), nn.Sequential(*theirs)
    images = torch.randn(4, channels, 16, 16, requires_grad=True)
    for training in (True, False):
        lib.module_train(ours, training)
        replay_call(lib, ours, theirs.train(training), [images])
    leaves = [lib.handle(images), *lib.module_parameters(ours)]
    output = lib.module_forward(ours, leaves[0])
    actual = [output, *lib.autograd_grad([lib.sum(output)], leaves)]
    expected = [theirs(images), images, *theirs.parameters()]
    assert [lib.info(each)["strides"] for each in actual] == [each.stride() for each in expected]


def test_max_pooling_at_inference_gives_pythons_values_and_layout(lib):
    ours, theirs = both(lib, nn.MaxPool2d, (3, 2, 1), {"ceil_mode": True})
    images = torch.randn(2, 9, 17, 16)
    images[0, 0, 0, 0] = torch.nan
    replay_call(lib, ours, theirs, [images], grad=False)
    assert lib.info(lib.module_forward(ours, images))["strides"] == theirs(images).stride()


def test_adaptive_softmax_scores_and_predicts_every_class(lib):
    ours, theirs = both(lib, nn.AdaptiveLogSoftmaxWithLoss, (16, 6, [1, 3], 2.0))
    rows = torch.randn(40, 16) * 4
    assert theirs.predict(rows).max() >= 3
    for method in ("log_prob", "predict"):
        expected = getattr(theirs, method)(rows)
        assert_close(lib, lib.module_call_method(ours, method, (rows,)), expected)


@pytest.mark.parametrize("name", ["Embedding", "EmbeddingBag"])
def test_pretrained_embeddings_are_kept_and_frozen(lib, name):
    table = torch.randn(5, 3)
    ours = getattr(lib, f"nn_{name}_from_pretrained")(table, padding_idx=1)
    theirs = getattr(nn, name).from_pretrained(table, padding_idx=1)
    assert lib.module_repr(ours) == repr(theirs)
    replay_call(lib, ours, theirs, [WORDS])


def test_inplace_writes_the_input(lib):
    rows = lib.handle(torch.tensor([-2.0, 3.0]))
    lib.module_forward(lib.nn_LeakyReLU(0.25, inplace=True), rows)
    assert lib.read(rows).tolist() == [-0.5, 3]


BAD_OPTIONS = [
    (nn.Linear, given(-1, 2), "in_features"),
    (nn.Conv2d, given(2, 2, 3, groups=0), "groups"),
    (nn.Conv2d, given(3, 2, 3, groups=2), "in_channels"),
    (nn.Conv2d, given(2, 2, (3, 3, 3)), "kernel_size"),
    (nn.Conv2d, given(2, 2, 3, 0), "stride"),
    (nn.Conv2d, given(2, 2, 3, 2, "same"), "stride"),
    (nn.Conv2d, given(2, 2, 3, padding="full"), "padding"),
    (nn.ConvTranspose1d, given(2, 2, 3, padding_mode="reflect"), "padding_mode"),
    (nn.MaxPool1d, given(0), "kernel_size"),
    (nn.AvgPool2d, given(2, divisor_override=0), "divisor_override"),
    (nn.LPPool1d, given(0, 2), "norm_type"),
    (nn.FractionalMaxPool2d, given(2, output_ratio=1.5), "output_ratio"),
    (nn.Dropout, given(float("nan")), "p must"),
    (nn.Hardtanh, given(1.0, -1.0), "max_val"),
    (nn.GELU, given("fast"), "approximate"),
    (nn.BatchNorm1d, given(2, eps=-1.0), "eps"),
    (nn.GroupNorm, given(0, 4), "num_groups"),
    (nn.Embedding, given(3, 2, 3), "padding_idx"),
    (nn.EmbeddingBag, given(3, 2, mode="min"), "mode"),
    (nn.Upsample, given(2, 2.0), "scale_factor"),
    (nn.PixelShuffle, given(0), "upscale_factor"),
    (nn.LSTM, given(2, 3, proj_size=3), "proj_size"),
    (nn.RNN, given(2, 3, nonlinearity="gelu"), "nonlinearity"),
    (nn.MultiheadAttention, given(8, 3), "num_heads"),
    (nn.Transformer, given(8, 0), "nhead"),
    (nn.MSELoss, given(reduction="average"), "reduction"),
    (nn.CrossEntropyLoss, given(label_smoothing=2.0), "label_smoothing"),
    (nn.HuberLoss, given(delta=0.0), "delta"),
    (nn.AdaptiveLogSoftmaxWithLoss, given(4, 5, [3, 2]), "cutoffs"),
]


@pytest.mark.parametrize(("cls", "made_with", "option"), BAD_OPTIONS)
def test_a_bad_option_is_named_when_it_is_given(lib, cls, made_with, option):
    with fails("value", option):
        construct(lib, cls, *made_with)


def test_a_recurrent_layer_refuses_what_would_overrun_its_kernel(lib):
    lstm = lib.nn_LSTM(2, 3)
    with pytest.raises(TorchcError, match="batch_sizes"):
        lib.module_call(lstm, ((torch.randn(3, 2), torch.tensor([1, 9]), None, None),))
    lib.module_register_parameter(lstm, "weight_hh_l0", torch.randn(1))
    with pytest.raises(TorchcError, match=r"weight_hh_l0 must have the shape \[12, 3\]"):
        lib.module_call(lstm, (torch.randn(4, 1, 2),))
