import copy

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from training.twin import OPTIMIZERS, Twin, assert_same, send_gradient

EXACT = {"rtol": 0, "atol": 0}
WITH_STATE = {"SGD": {"momentum": 0.9}, "LBFGS": {"max_iter": 2}, "ASGD": {"t0": 3}}
FUSED = ["Adagrad", "Adam", "AdamW", "SGD"]


def twin_of(lib, name, **keywords):
    return Twin(lib, name, WITH_STATE.get(name), **keywords)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_moves_between_python_and_torchc_in_mid_run(lib, name):
    twin = twin_of(lib, name)
    twin.run(4)
    swapped = Twin(lib, name, {"lr": 0.5}, tensors=lib.read(twin.handles))
    swapped.python.load_state_dict(twin.our_state())
    lib.optimizer_load_state_dict(swapped.ours, twin.python.state_dict())
    swapped.random.set_state(twin.random.get_state())
    twin.run(4)
    swapped.run(4)
    swapped.check_parameters()
    assert_same([p.detach() for p in swapped.params], twin.params, rtol=1e-6, atol=1e-7)


def corruptions():
    def change(edit, kind, match):
        return pytest.param(edit, kind, match, id=match)

    yield change(lambda s: s.pop("state"), "key", "state")
    yield change(lambda s: s["param_groups"].pop(), "value", "2 parameter groups")
    yield change(lambda s: s["param_groups"][1]["params"].pop(), "value", "group 1 has 2")
    yield change(lambda s: s["param_groups"][1].pop("betas"), "key", "another kind")
    yield change(lambda s: s["param_groups"][1].update(eps=-1), "value", "invalid eps")
    yield change(lambda s: s["state"][3].pop("exp_avg_sq"), "key", "lacks 'exp_avg_sq'")
    yield change(lambda s: s["state"][2].update(exp_avg=torch.ones(3)), "value", "does not fit")
    yield change(lambda s: s["state"][2].update(step=-1), "value", "'step' is -1")
    yield change(lambda s: s["state"].update({"3": s["state"].pop(3)}), "key", "no saved group")


@pytest.mark.parametrize(("edit", "kind", "match"), list(corruptions()))
def test_a_failed_load_changes_nothing(lib, edit, kind, match):
    twin = Twin(lib, "Adam")
    twin.run(2)
    saved = twin.python_state()
    saved["param_groups"][0]["lr"] = 7
    edit(saved)
    twin.run(1)
    before = twin.our_state()
    with fails(kind, match):
        lib.optimizer_load_state_dict(twin.ours, saved)
    assert_same(twin.our_state(), before, **EXACT)


def test_a_checkpoint_of_an_old_pytorch_loads(lib):
    twin = Twin(lib, "AdamW", {"weight_decay": 0.5})
    twin.run(3)
    saved = twin.python_state()
    for group in saved["param_groups"]:
        for added in ("maximize", "foreach", "capturable", "fused", "decoupled_weight_decay"):
            del group[added]
    for state in saved["state"].values():
        state["step"] = int(state["step"])
    lib.optimizer_load_state_dict(twin.ours, saved)
    twin.run(3)
    twin.check_parameters()


def test_a_loaded_state_is_a_copy(lib):
    first, second = Twin(lib, "Adam"), Twin(lib, "Adam")
    first.run(2)
    before = first.our_state()
    lib.optimizer_load_state_dict(second.ours, lib.optimizer_state_dict(first.ours))
    second.run(1)
    assert_same(first.our_state(), before, **EXACT)


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize("name", FUSED)
def test_fused_steps_are_right_for_any_strides(lib, name, tuned):
    tensors = [
        torch.randn(2, 3, 4, 5).double().contiguous(memory_format=torch.channels_last),
        torch.randn(6, 7).double().t(),
        torch.randn(8, 10).double()[1::2, ::3],
        torch.randn(40).double()[3:],
        torch.randn(0, 3).double(),
    ]
    twin = twin_of(lib, name, tensors=tensors, ours={"fused": True})
    lib.runtime_set_tuned(tuned)
    try:
        twin.run(3)
        for param, handle in zip(twin.params, twin.handles, strict=True):
            param.grad = torch.tensor(2.0).double().expand(param.shape)
            lib.tensor_set_grad(handle, param.grad)
        twin.python.step()
        lib.optimizer_step(twin.ours)
    finally:
        lib.runtime_set_tuned(True)
    twin.check_parameters()


def test_large_steps_are_the_same_on_any_number_of_threads(lib):
    results, threads = [], lib.runtime_thread_count()
    for count in (3, 1):
        lib.runtime_set_thread_count(count)
        twin = Twin(lib, "Adam", tensors=[torch.linspace(-1, 1, 331 * 307).view(331, 307).t()])
        twin.run(2)
        twin.check_parameters(rtol=1e-5, atol=1e-6)
        results.append(lib.read(twin.handles))
    lib.runtime_set_thread_count(threads)
    assert_same(*results, **EXACT)


@pytest.mark.parametrize(
    ("name", "options"),
    [("SGD", {}), ("SGD", {"momentum": 0.9, "nesterov": True}), ("Adagrad", {"maximize": True})],
)
def test_sparse_gradients(lib, name, options):
    twin = Twin(lib, name, options, tensors=[torch.randn(9, 4).double(), torch.randn(6).double()])
    twin.sparse = True
    twin.run(5)
    twin.check_parameters()


def test_sparse_gradients_with_two_sparse_dimensions(lib):
    twin = Twin(lib, "SparseAdam", tensors=[torch.randn(4, 5).double()])
    twin.params[0].grad = torch.randn(4, 5).double().relu().to_sparse()
    send_gradient(lib, twin.handles[0], twin.params[0].grad)
    twin.python.step()
    lib.optimizer_step(twin.ours)
    twin.check_parameters()


def test_a_refused_gradient_leaves_every_parameter_alone(lib):
    twin = Twin(lib, "Adam")
    twin.set_gradients()
    send_gradient(lib, twin.handles[2], twin.params[2].grad.to_sparse())
    with fails("runtime", "parameter 0 of group 1: sparse_coo gradients"):
        lib.optimizer_step(twin.ours)
    twin.set_gradients()
    lib.resize_(lib.tensor_grad(twin.handles[2]), [3])
    with fails("value", r"float64 \[2, 3, 4\] on cpu, but its gradient is float64 \[3\]"):
        lib.optimizer_step(twin.ours)
    twin.check_parameters(**EXACT)
    assert twin.our_state()["state"] == {}


def test_state_follows_a_module_that_changes_its_dtype(lib):
    model = lib.nn_Linear(3, 2)
    optimizer = lib.optim_Adam(lib.module_named_parameters(model), lr=0.5)
    start = lib.read(lib.module_get_parameter(model, "bias"))
    for dtype in (torch.float32, torch.float64):
        lib.optimizer_zero_grad(optimizer)
        lib.module_to(model, dtype=dtype)
        lib.tensor_backward(lib.sum(lib.module_forward(model, torch.ones(3, dtype=dtype))))
        lib.optimizer_step(optimizer)
    state = lib.read(lib.optimizer_state_dict(optimizer))
    assert state["param_groups"][0]["param_names"] == ["weight", "bias"]
    assert state["state"][1]["exp_avg"].dtype == torch.float64
    assert_same(lib.read(lib.module_get_parameter(model, "bias")).float(), start - 1)


def test_a_step_invalidates_graphs_that_saved_the_parameter(lib):
    twin = Twin(lib, "SGD")
    loss = lib.sum(lib.mul_Tensor(twin.handles[0], twin.handles[0]))
    twin.run(1)
    with fails("runtime", "modified by an inplace operation"):
        lib.tensor_backward(loss)


def test_state_made_in_inference_mode_can_be_used_outside_it(lib):
    twin = Twin(lib, "Adam")
    lib.context_set_inference_mode(True)
    twin.run(2)
    lib.context_set_inference_mode(False)
    twin.run(2)
    twin.check_parameters()


def test_options_can_be_read_and_changed(lib):
    twin = Twin(lib, "Adam")
    twin.run(2)
    lib.optimizer_set_option(twin.ours, "betas", [0.5, 0.6])
    lib.optimizer_set_option(twin.ours, "lr", 0.3, -1)
    for group in twin.python.param_groups:
        group["betas"] = (0.5, 0.6)
    twin.python.param_groups[1]["lr"] = 0.3
    with fails("value", r"invalid betas: expected a number in \[0, 1\), but got 1"):
        lib.optimizer_set_option(twin.ours, "betas", (0.5, 1))
    with fails("key", "no option 'learning_rate'"):
        lib.optimizer_set_option(twin.ours, "learning_rate", 0.1)
    with fails("index", "no group 2"):
        lib.optimizer_get_option(twin.ours, "lr", 2)
    twin.run(2)
    twin.check_parameters()
    assert lib.optimizer_get_option(twin.ours, "name", 1) == "head"
    assert_same(lib.read(lib.optimizer_param_groups(twin.ours)), twin.python.param_groups)
    assert_same(lib.optimizer_defaults(twin.ours), twin.python.defaults)


def test_groups_are_checked_as_they_are_added(lib):
    param, other = (lib.ones([2], options={"requires_grad": True}) for _ in range(2))
    optimizer = lib.optim_SGD([param])
    for group, kind, match in [
        ({"params": [other], "momentum": -1}, "value", "invalid momentum"),
        ({"params": [other], "nesterov": True}, "value", "nesterov needs"),
        ({"params": [other, param]}, "value", "more than once"),
        ({"params": [lib.relu(other)]}, "value", "not a leaf"),
        ({"params": [1.5]}, "type", "expected tensor"),
        ({"lr": 0.1}, "key", "params"),
    ]:
        with fails(kind, match):
            lib.optimizer_add_param_group(optimizer, group)
    lib.optimizer_add_param_group(optimizer, {"params": other, "lr": 1})
    lib.tensor_set_grad(other, torch.ones(2))
    lib.optimizer_step(optimizer)
    assert lib.read(other).tolist() == [0, 0]
    with fails("value", "params is empty"):
        lib.optim_SGD([])
    with fails("value", "2 dimensions"):
        lib.optim_Muon([param])
    with fails("value", "only one parameter group"):
        lib.optim_LBFGS([{"params": [param]}, {"params": [other]}])


def test_zero_grad(lib):
    twin = Twin(lib, "SGD")
    twin.set_gradients()
    lib.optimizer_zero_grad(twin.ours, set_to_none=False)
    assert_same(lib.read(lib.tensor_grad(twin.handles[2])), torch.zeros_like(twin.params[2]))
    lib.optimizer_zero_grad(twin.ours)
    assert lib.tensor_grad(twin.handles[2]) is None


def test_a_closure_records_gradients_and_its_loss_comes_back(lib):
    param = lib.handle(torch.tensor([3.0], requires_grad=True))
    optimizer = lib.optim_SGD([param], lr=0.25)

    def closure():
        loss = lib.sum(lib.mul_Tensor(param, param))
        lib.tensor_backward(loss)
        return loss

    lib.context_set_grad_enabled(False)
    assert lib.read(lib.optimizer_step_closure(optimizer, closure)) == 9
    assert lib.read(param) == 1.5


def test_lbfgs_changes_nothing_if_its_closure_fails(lib):
    twin = Twin(lib, "LBFGS", {"line_search_fn": "strong_wolfe", "max_iter": 4})
    twin.run(1)
    before = copy.deepcopy((twin.our_state(), lib.read(twin.handles)))
    calls = iter(range(3))

    def closure():
        if next(calls) == 2:
            raise TorchcError("io", "the data ran out", 5)
        return twin.our_closure()

    with fails("io", "the data ran out") as caught:
        lib.optimizer_step_closure(twin.ours, closure)
    assert caught.value.tag == 5
    assert_same((twin.our_state(), lib.read(twin.handles)), before, **EXACT)
    with fails("value", "closure"):
        lib.optimizer_step(twin.ours)


@pytest.mark.parametrize("lr", [1e-3, 1, 300])
def test_the_line_search_solves_rosenbrock_as_python_does(lib, lr):
    class Rosenbrock(Twin):
        def loss_and_gradients(self, params):
            point = params[0].detach().requires_grad_()
            loss = (1 - point[0]) ** 2 + 100 * (point[1] - point[0] ** 2) ** 2
            return loss.detach(), torch.autograd.grad(loss, point)

    options = {"lr": lr, "line_search_fn": "strong_wolfe", "history_size": 3}
    twin = Rosenbrock(lib, "LBFGS", options, tensors=[torch.tensor([-1.2, 1.0]).double()])
    twin.run(2)
    twin.check_parameters()
    assert (
        twin.our_state()["state"][0]["func_evals"] == twin.python_state()["state"][0]["func_evals"]
    )


@pytest.mark.parametrize(
    "name", [n for n in OPTIMIZERS if n not in ("Adafactor", "LBFGS", "Muon", "SparseAdam")]
)
def test_gradients_flow_through_a_differentiable_step(lib, name):
    options = WITH_STATE.get(name, {}) | {"weight_decay": 0.1, "lr": 0.1, "differentiable": True}
    if name == "Rprop":
        del options["weight_decay"]
    start = torch.randn(5, dtype=torch.float64, requires_grad=True)
    leaf = lib.handle(start)
    param, ours = start.clone(), lib.clone(leaf)
    python = getattr(torch.optim, name)([param], **options)
    optimizer = getattr(lib, f"optim_{name}")([ours], **options)
    for function in ("sin", "exp"):
        param.grad = getattr(torch, function)(start)
        lib.tensor_set_grad(ours, getattr(lib, function)(leaf))
        python.step()
        lib.optimizer_step(optimizer)
        if name not in ("Adam", "SGD"):
            break  # Python's own second step overwrites what its first saved
    actual = lib.autograd_grad([lib.sum(ours)], [leaf])
    assert_same(lib.read(actual), torch.autograd.grad(param.sum(), start), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("norm_type", [1, 2, 3.5, float("inf")])
@pytest.mark.parametrize("max_norm", [0.5, 1e4])
def test_clipping_by_norm(lib, norm_type, max_norm):
    twin = Twin(lib, "SGD", tensors=[torch.randn(4, 3), torch.randn(2), torch.randn(5).double()])
    twin.set_gradients(skip=1)
    expected = torch.nn.utils.clip_grad_norm_(twin.params, max_norm, norm_type)
    assert_same(lib.read(lib.nn_utils_clip_grad_norm_(twin.handles, max_norm, norm_type)), expected)
    grads = [lib.read(lib.tensor_grad(handle)) for handle in twin.handles]
    assert_same(grads, [param.grad for param in twin.params])


def test_clipping_by_value_and_its_errors(lib):
    param = lib.zeros([3])
    lib.tensor_set_grad(param, torch.tensor([-4, 0.5, float("inf")]))
    with fails("runtime", "norm is inf"):
        lib.nn_utils_clip_grad_norm_(param, 1, error_if_nonfinite=True)
    with fails("value", "max_norm"):
        lib.nn_utils_clip_grad_norm_(param, -1)
    lib.nn_utils_clip_grad_value_({"weight": param}, 2)
    assert lib.read(lib.tensor_grad(param)).tolist() == [-2, 0.5, 2]
