"""What torch.nn has and torchc lacks, each with its reason."""

import inspect
from types import ModuleType

import pytest
import torch.nn.functional as F
from nn.replay import overloads
from torch import nn

from nn import test_layers, test_module_db


def because(reason, names):
    return dict.fromkeys(names.split(), reason)


LAZY = " ".join(name for name in dir(nn) if name.startswith(("Lazy", "Uninitialized")))
LACKING_IN_NN = (
    because("lazy: give the sizes when constructing", LAZY)
    | because("torchc_module_new makes one", "Module")
    | because("any tensor can be registered as a buffer", "Buffer")
    | because("abstract", "RNNBase RNNCellBase")
    | because("deprecated", "Container NLLLoss2d DataParallel")
    | because("it tunes chunking, which does not change the result", "LinearCrossEntropyOptions")
    | because("a helper for modules written in Python", "factory_kwargs")
)
LACKING_IN_FUNCTIONAL = (
    because("deprecated for interpolate", "upsample upsample_nearest upsample_bilinear")
    | because("a helper of Python's own", "assert_int_or_pair")
    | because(
        "a prototype for recent GPUs; its operator can be called by name",
        "scaled_mm scaled_grouped_mm",
    )
)
LACKING_IN_UTILS = (
    because("deprecated for clip_grad_norm_", "clip_grad_norm")
    | because(
        "torchc_module_to takes a memory format",
        "convert_conv2d_weight_memory_format convert_conv3d_weight_memory_format",
    )
    | because(
        "exported models fold batch norm by themselves",
        "fuse_conv_bn_eval fuse_conv_bn_weights fuse_linear_bn_eval fuse_linear_bn_weights",
    )
    | because("construct on the meta device, and call to_empty", "skip_init")
    | because(
        "they rewrite a Python class; weight_norm and spectral_norm have their older form here",
        "parametrize parametrizations",
    )
    | because("deprecated for torch.func, which transforms Python functions", "stateless")
)
LACKING_IN_RNN = because("a packed sequence is a tuple", "PackedSequence") | because(
    "argsort does it", "invert_permutation"
)
LACKING_OPTIONS = (
    because("deprecated", "size_average reduce min_value max_value")
    | because("these are the options handle", "device dtype")
    | because("private to Python's warnings", "_stacklevel")
    | because("the fastest kernels are always used", "foreach")
    | because("a result is always a new tensor", "out")
    | because("Python takes anything here", "args kwargs")
)
LACKING_OPTIONS_OF = {
    ("gumbel_softmax", "eps"): "deprecated, and without effect",
    ("linear_cross_entropy", "options"): "it tunes chunking",
}


def test_the_names_of_nn_that_are_lacking_are_listed():
    public = {
        name
        for name, item in vars(nn).items()
        if not name.startswith("_") and not isinstance(item, ModuleType)
    }
    assert public - overloads("nn").keys() == LACKING_IN_NN.keys()


def test_the_rest_of_functional_is_operators_or_listed():
    written_in_python = {
        name
        for name, item in vars(F).items()
        if not name.startswith("_") and inspect.isfunction(item) and item.__module__ == F.__name__
    }
    built_in = {name for name, item in vars(F).items() if inspect.isbuiltin(item)}
    one_operator = {name for name in built_in if not name.startswith(("_", "has_torch"))} | {
        "glu", "pad", "rms_norm", "sigmoid", "tanh"
    }  # fmt: skip
    ours = overloads("functional").keys()
    assert one_operator - ours <= overloads("aten").keys()
    assert written_in_python - one_operator - ours == LACKING_IN_FUNCTIONAL.keys()


def test_the_names_of_utils_that_are_lacking_are_listed():
    assert set(nn.utils.__all__) - {"rnn"} - overloads("nn_utils").keys() == LACKING_IN_UTILS.keys()
    ours = overloads("rnn").keys() | overloads("aten").keys()
    assert set(nn.utils.rnn.__all__) - ours == LACKING_IN_RNN.keys()


def test_every_layer_is_compared():
    compared = {info.module_cls for info in test_module_db.MODULES} | {nn.SyncBatchNorm}
    compared |= {case[0] for case in test_layers.CASES}
    layers = {
        f["name"]
        for every in overloads("nn").values()
        for f in every
        if f["group"] != "nn_containers" and f["kind"] == "constructor"
    }
    assert layers <= {cls.__name__ for cls in compared}


SIGNATURES = [
    (getattr(python, name), functions[0])
    for namespace, python in (
        ("nn", nn),
        ("functional", F),
        ("init", nn.init),
        ("nn_utils", nn.utils),
    )
    for name, functions in overloads(namespace).items()
    if hasattr(python, name)
    and name != "Parameter"
    and not inspect.isbuiltin(getattr(python, name))
    and functions[0]["group"] != "nn_containers"
]


@pytest.mark.parametrize(("python", "ours"), SIGNATURES, ids=[s[1]["symbol"] for s in SIGNATURES])
def test_options_have_pythons_names_order_and_defaults(python, ours):
    declared = {argument["name"]: argument for argument in ours["arguments"]}
    parameters = inspect.signature(python).parameters
    for name, parameter in parameters.items():
        if name not in declared:
            is_settled = name == "return_indices" and ours["name"].endswith("_with_indices")
            assert (
                is_settled or name in LACKING_OPTIONS or (ours["name"], name) in LACKING_OPTIONS_OF
            )
        # There is no default process group.
        elif parameter.default is not parameter.empty and name != "process_group":
            default = getattr(parameter.default, "__name__", parameter.default)
            assert declared[name]["default"] == ([] if default == () else default), name
    if "args" not in parameters:
        positional = [name for name, each in declared.items() if not each.get("keyword_only")]
        assert positional == list(parameters)[: len(positional)]
