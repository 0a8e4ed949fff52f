"""The module system."""

import copy

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from nn.replay import SEED, assert_close, replay_call
from torch import nn


@pytest.fixture
def pair(lib):
    lib.random_manual_seed(SEED)
    inner = lib.nn_Sequential([lib.nn_Linear(3, 4), lib.nn_BatchNorm1d(4), lib.nn_ReLU()])
    ours = lib.nn_Sequential([inner, lib.nn_Linear(4, 2, bias=False)])
    torch.manual_seed(SEED)
    inner = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.ReLU())
    return ours, nn.Sequential(inner, nn.Linear(4, 2, bias=False))


def tied(lib):
    model = lib.nn_Sequential_named({"embed": lib.nn_Embedding(3, 2), "out": lib.nn_Linear(2, 3)})
    lib.module_register_parameter(
        model, "out.weight", lib.module_get_parameter(model, "embed.weight")
    )
    return model


def state(lib, module):
    return lib.read(lib.module_state_dict(module))


def test_a_tree_has_pythons_names_and_results(lib, pair):
    ours, theirs = pair
    assert lib.module_repr(ours) == repr(theirs)
    for kind in ("parameters", "buffers", "children", "modules"):
        expected = dict(getattr(theirs, f"named_{kind}")())
        assert list(getattr(lib, f"module_named_{kind}")(ours)) == list(expected)
        assert len(getattr(lib, f"module_{kind}")(ours)) == len(expected)
    replay_call(lib, ours, theirs, [torch.randn(5, 3)])


@pytest.mark.parametrize("names", ["01", "ab", "10"])
def test_changing_the_end_of_a_container_numbers_its_children(lib, names):
    def keys_after(change, *arguments):
        chain = lib.nn_Sequential_named({name: lib.nn_ReLU() for name in names})
        change(chain, *arguments)
        return list(lib.module_named_children(chain))

    assert keys_after(lib.module_insert, 2, lib.nn_Tanh()) == ["0", "1", "2"]
    assert keys_after(lib.module_pop) == ["0"]


def test_containers_print_and_change_as_pythons(lib):
    ours = lib.nn_ModuleList([lib.nn_ReLU(), lib.nn_ReLU(), lib.nn_Tanh()])
    theirs = nn.ModuleList([nn.ReLU(), nn.ReLU(), nn.Tanh()])
    lib.module_insert(ours, 1, lib.nn_ReLU())
    theirs.insert(1, nn.ReLU())
    lib.module_append(ours, lib.nn_GELU())
    theirs.append(nn.GELU())
    assert lib.module_repr(lib.module_pop(ours, -2)) == repr(theirs.pop(-2))
    lib.module_set_at(ours, 0, lib.nn_SiLU())
    theirs[0] = nn.SiLU()
    assert lib.module_repr(ours) == repr(theirs)
    assert lib.module_repr(lib.module_slice(ours, -2)) == repr(theirs[-2:])
    with pytest.raises(TorchcError, match="out of range"):
        lib.module_at(ours, 4)
    weight = nn.Parameter(torch.ones(2, 3))
    for name, items in (("ParameterList", [weight] * 2), ("ParameterDict", {"w": weight})):
        assert lib.module_repr(getattr(lib, f"nn_{name}")(items)) == repr(getattr(nn, name)(items))
    expected = repr(nn.ModuleDict({"b": nn.ReLU(), "a": nn.ReLU()}))
    assert lib.module_repr(lib.nn_ModuleDict({"b": lib.nn_ReLU(), "a": lib.nn_ReLU()})) == expected


def test_a_binding_chooses_the_spelling(lib):
    ruby = lib.spelling_new(": ", "true", "false", "nil", ":", '"', " => ", True)
    expected = "Conv2d(1, 2, kernel_size: [3, 3], stride: [1, 1], bias: false)"
    assert lib.module_repr(lib.nn_Conv2d(1, 2, 3, bias=False), ruby) == expected


def test_options_can_be_read_and_changed(lib):
    dropout = lib.nn_Dropout(1.0)
    assert lib.module_options(dropout) == {"p": 1.0, "inplace": False}
    with pytest.raises(TorchcError, match="p must be from 0 to 1"):
        lib.module_set_option(dropout, "p", 2)
    assert lib.module_attribute(dropout, "p") == 1
    lib.module_set_option(dropout, "p", 0.0)
    assert lib.read(lib.module_forward(dropout, torch.ones(2))).tolist() == [1, 1]


def test_a_host_module_has_keywords_and_its_copy_its_own_weights(lib):
    def forward(module, arguments, keywords):
        scaled = lib.mul_Tensor(arguments[0], lib.module_get_parameter(module, "scale"))
        return {"y": lib.add_Scalar(scaled, keywords["shift"])}

    original = lib.module_new("Scale", forward)
    lib.module_register_parameter(original, "scale", lib.nn_Parameter(torch.tensor(2.0)))
    copied = lib.module_deep_copy(original)
    lib.init_constant_(lib.module_get_parameter(copied, "scale"), 5)
    for module, expected in ((original, 7), (copied, 16)):
        assert (
            lib.read(lib.module_call(module, (torch.tensor(3.0),), {"shift": 1}))["y"] == expected
        )
    assert lib.module_id(copied) != lib.module_id(original)


def test_an_override_runs_inside_a_container_and_can_call_the_layer(lib):
    relu = lib.nn_ReLU()
    lib.module_set_forward(relu, lambda *call: lib.neg(lib.module_call_builtin(*call)))
    output = lib.module_forward(lib.nn_Sequential([relu]), torch.tensor([-1.0, 2.0]))
    assert lib.read(output).tolist() == [0, -2]


def test_hooks_replace_inputs_and_outputs_in_order_until_removed(lib):
    layer = lib.nn_Identity()
    hooks = [
        lib.module_register_forward_pre_hook(layer, lambda _, given, __: given[0] + "a"),
        lib.module_register_forward_pre_hook(layer, lambda _, a, __: ((), {"input": a[0] + "b"})),
        lib.module_register_forward_hook(layer, lambda *call: call[3] + "d"),
        lib.module_register_forward_hook(layer, lambda *call: call[3] + "c", prepend=True),
        lib.module_register_forward_hook(layer, lambda *call: None),
    ]
    assert lib.module_call(layer, (">",)) == ">abcd"
    for hook in hooks * 2:
        lib.hook_remove(hook)
    assert lib.module_call(layer, (">",)) == ">"


def test_a_hook_inside_an_encoder_runs_at_inference(lib):
    layer = lib.nn_TransformerEncoderLayer(4, 2, 8, batch_first=True)
    encoder = lib.nn_TransformerEncoder(layer, 1)
    seen = []
    inner = lib.module_get_submodule(encoder, "layers.0.linear1")
    lib.module_register_forward_hook(inner, lambda *call: seen.append(lib.tensor_shape(call[3])))
    lib.module_eval(encoder)
    lib.context_set_grad_enabled(False)
    lib.module_call(encoder, (torch.randn(1, 3, 4), None, torch.tensor([[False, True, True]])))
    assert seen == [[1, 3, 8]]


def test_tied_weights_stay_tied(lib):
    model = tied(lib)
    assert list(lib.module_named_parameters(model)) == ["embed.weight", "out.bias"]
    saved = state(lib, model)
    assert list(saved) == ["embed.weight", "out.weight", "out.bias"]
    copied = lib.module_deep_copy(model)
    lib.module_to(copied, device="meta")
    assert len(lib.module_parameters(copied)) == 2
    with pytest.raises(TorchcError, match="meta"):
        lib.module_load_state_dict(copied, saved)
    lib.module_load_state_dict(copied, saved, assign=True)
    assert [lib.tensor_requires_grad(each) for each in lib.module_parameters(copied)] == [True] * 2
    torch.testing.assert_close(state(lib, copied), saved)


def test_converting_keeps_handles_and_gradients(lib, pair):
    ours, theirs = pair
    weight = lib.module_get_parameter(ours, "1.weight")
    lib.tensor_backward(lib.sum(lib.module_forward(ours, torch.randn(5, 3))))
    lib.module_to(ours, dtype=torch.float64)
    assert lib.tensor_dtype(weight) == lib.tensor_dtype(lib.tensor_grad(weight)) == torch.float64
    dtypes = [tensor.dtype for tensor in theirs.double().state_dict().values()]
    assert [tensor.dtype for tensor in state(lib, ours).values()] == dtypes
    lib.module_zero_grad(ours, set_to_none=False)
    assert not lib.read(lib.tensor_grad(weight)).any()
    lib.module_zero_grad(ours)
    assert lib.tensor_grad(weight) is None
    with pytest.raises(TorchcError, match="floating point"):
        lib.module_to(ours, dtype=torch.int32)


def test_a_failed_load_names_every_key_and_changes_nothing(lib, pair):
    ours, theirs = pair
    before = state(lib, ours)
    bad = {key: tensor + 1 for key, tensor in theirs.state_dict().items()}
    bad["extra"] = bad.pop("0.1.bias")
    bad["1.weight"] = torch.zeros(9, 9)
    with pytest.raises(TorchcError) as raised:
        lib.module_load_state_dict(ours, bad)
    for part in ('missing keys "0.1.bias"', 'unexpected keys "extra"', '"1.weight": size mismatch'):
        assert part in str(raised.value)
    for last in (torch.zeros(9, 9), "text", lib.zeros([2, 4], options={"device": "meta"})):
        with pytest.raises(TorchcError, match=r"1\.weight"):
            lib.module_load_state_dict(ours, bad | {"1.weight": last}, strict=False)
    torch.testing.assert_close(state(lib, ours), before, rtol=0, atol=0)


def test_a_loose_load_reports_keys_and_converts_dtypes(lib, pair):
    ours, theirs = pair
    loose = {key: (tensor + 1).double() for key, tensor in theirs.state_dict().items()}
    loose["extra"] = loose.pop("0.1.bias")
    del loose["0.1.num_batches_tracked"]
    expected = theirs.load_state_dict(copy.copy(loose), strict=False)
    assert lib.module_load_state_dict(ours, loose, strict=False) == expected._asdict()
    assert_close(lib, lib.module_state_dict(ours), dict(theirs.state_dict()))


def test_a_module_can_load_its_own_tensors_rearranged(lib):
    model = lib.nn_ParameterList([torch.tensor(1.0), torch.tensor(2.0)])
    own = lib.module_state_dict(model)
    lib.module_load_state_dict(model, {"0": own["1"], "1": own["0"]})
    assert state(lib, model) == {"0": 2, "1": 1}


def test_a_buffer_can_stay_out_of_the_state(lib):
    model = lib.module_new()
    lib.module_register_buffer(model, "rotary.table", torch.ones(1), persistent=False)
    assert list(lib.module_named_buffers(model)) == ["rotary.table"]
    assert state(lib, model) == {}


def test_cycles_and_endless_nesting_are_refused(lib, pair):
    model = pair[0]
    with pytest.raises(TorchcError, match="cannot contain itself"):
        lib.module_add_module(model, "0.0.loop", model)
    with pytest.raises(TorchcError, match="at most 200"):
        for _ in range(201):
            model = lib.nn_Sequential([model])


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((), {}, "needs the argument 'input'"),
        ((1, 2), {}, "at most 1"),
        ((1,), {"input": 1}, "twice"),
        ((1,), {"other": 1}, "no argument 'other'"),
        (("text",), {}, "'input' must be a tensor"),
    ],
)
def test_a_wrong_call_says_why(lib, arguments, keywords, message):
    with fails("type", message):
        lib.module_call(lib.nn_ReLU(), arguments, keywords)
