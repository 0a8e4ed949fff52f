"""tests/cuda runs these again with DEVICE set to a GPU."""

import contextlib
import math
import os

import pytest
import torch
from harness.data import TorchcError

DEVICE = os.environ.get("TORCHC_TEST_DEVICE", "cpu")


def put(lib, tensor):
    return lib.to_device(tensor, DEVICE, tensor.dtype)


def network(lib):
    lib.random_manual_seed(0)
    layers = [
        lib.nn_Conv2d(1, 4, 3, bias=False),
        lib.nn_BatchNorm2d(4),
        lib.nn_ReLU(),
        lib.nn_MaxPool2d(2),
    ]
    model = lib.nn_Sequential(
        [*layers, lib.nn_Flatten(), lib.nn_Dropout(0.2), lib.nn_Linear(36, 3)]
    )
    lib.module_to(model, DEVICE)
    return model


def batches(lib, sizes):
    torch.manual_seed(1)
    return [(put(lib, torch.randn(n, 1, 8, 8)), put(lib, torch.randint(3, (n,)))) for n in sizes]


def trainer(lib, optimizer_name, clear="before"):
    model = network(lib)
    optimizer = getattr(lib, f"optim_{optimizer_name}")(lib.module_parameters(model), lr=0.01)

    def step(images, labels):
        if clear == "before":
            lib.optimizer_zero_grad(optimizer)
        loss = lib.cross_entropy_loss(lib.module_forward(model, images), labels)
        lib.tensor_backward(loss)
        lib.optimizer_step(optimizer)
        if clear in ("after", "to zero"):
            lib.optimizer_zero_grad(optimizer, clear == "after")
        return loss

    return model, optimizer, step


def outcome(lib, model, losses):
    gradients = [lib.tensor_grad(parameter) for parameter in lib.module_parameters(model)]
    return lib.read([losses, lib.module_state_dict(model), gradients])


def require_same(actual, expected):
    # GPU kernels add in no fixed order.
    tolerance = 0 if DEVICE == "cpu" else 1e-3
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)


def require_replays(lib, capture, count):
    stats = lib.capture_stats(capture)
    assert stats["replays"] == count
    assert stats["cuda_graph_replays"] == (0 if DEVICE == "cpu" else count)


@pytest.mark.parametrize("clear", ["before", "after", "to zero", "never"])
@pytest.mark.parametrize("optimizer_name", ["SGD", "Adam", "ASGD"])
def test_a_replayed_training_step_equals_an_eager_one(lib, optimizer_name, clear):
    data = batches(lib, [5] * 6)
    model, _, step = trainer(lib, optimizer_name, clear)
    expected = outcome(lib, model, [step(*batch) for batch in data])
    model, _, step = trainer(lib, optimizer_name, clear)
    capture = lib.capture_new(step)
    require_same(outcome(lib, model, [lib.capture_run(capture, b) for b in data]), expected)
    require_replays(lib, capture, 4)


def test_changes_between_replays_are_followed(lib):
    data = batches(lib, [5, 5, 5, 2] * 6)

    def train(wrap):
        model, optimizer, step = trainer(lib, "SGD")
        run, losses = wrap(step), []
        changes = {
            5: lambda: lib.optimizer_set_option(optimizer, "lr", 0.1),
            6: lambda: lib.module_zero_grad(model),
            9: lambda: lib.module_eval(model),
            13: lambda: lib.requires_grad_(lib.module_parameters(model)[0], False),
            17: lambda: lib.module_set_at(model, 2, lib.nn_Tanh()),
            21: lambda: lib.module_load_state_dict(model, lib.module_state_dict(network(lib))),
        }
        for number, batch in enumerate(data):
            changes.get(number, lambda: None)()
            losses.append(run(*batch))
        return outcome(lib, model, losses)

    def captured(step):
        capture = lib.capture_new(step)
        return lambda *batch: lib.capture_run(capture, batch)

    require_same(train(captured), train(lambda step: step))


def test_results_and_gradients_that_are_held_stay_as_they_were(lib):
    model, _, step = trainer(lib, "SGD")
    capture, weight = lib.capture_new(step), lib.module_parameters(model)[0]
    held = []
    for batch in batches(lib, [5] * 5):
        pair = [lib.capture_run(capture, batch), lib.tensor_grad(weight)]
        held.append((pair, lib.read(pair)))
    for pair, values in held:
        torch.testing.assert_close(lib.read(pair), values, rtol=0, atol=0)


def test_a_module_is_captured_in_inference_mode(lib):
    model = network(lib)
    lib.module_eval(model)
    capture = lib.capture_of_module(model)
    lib.context_set_inference_mode(True)
    for images, _ in batches(lib, [3] * 4):
        require_same(
            lib.read(lib.capture_run(capture, (images,))),
            lib.read(lib.module_forward(model, images)),
        )
    require_replays(lib, capture, 2)


def test_nested_arguments_numbers_and_writes(lib):
    def step(named, scale):
        lib.add__Scalar(lib.select_int(named["total"], 0, 1), scale)
        return {"same": named["total"], "rest": (lib.mul_Scalar(named["total"], scale), "text")}

    capture, total = lib.capture_new(step), put(lib, torch.zeros(2))
    results = [lib.capture_run(capture, ({"total": total}, scale)) for scale in (1, 1, 3, 1)]
    assert lib.read(total).tolist() == [0, 6]
    assert [lib.read(r["same"])[1].item() for r in results] == [1, 2, 5, 6]
    assert [lib.read(r["rest"][0])[1].item() for r in results] == [1, 2, 15, 6]
    assert results[-1]["rest"][1] == "text"
    require_replays(lib, capture, 1)


def test_a_step_that_only_touches_gradients_follows_them(lib):
    leaf = lib.requires_grad_(put(lib, torch.ones(1)))
    capture = lib.capture_new(lambda: lib.sum(lib.clamp_(lib.tensor_grad(leaf), max=3.5)))
    for factor in range(1, 6):
        lib.tensor_set_grad(leaf, put(lib, torch.full([1], float(factor))))
        assert lib.item(lib.capture_run(capture)) == min(factor, 3.5)
        assert lib.item(lib.tensor_grad(leaf)) == min(factor, 3.5)
    assert lib.capture_stats(capture)["replays"] == 3


def test_state_made_on_first_use_is_kept(lib):
    state = []

    def step(x):
        if not state:
            state.append(lib.zeros_like(x))
            lib.scope_detach(state[0])
        return lib.add__Tensor(state[0], x)

    capture, one = lib.capture_new(step), put(lib, torch.ones(1))
    assert [lib.item(lib.capture_run(capture, (one,))) for _ in range(4)] == [1, 2, 3, 4]
    lib.release(state[0])


def test_a_write_to_an_argument_reaches_what_shares_its_memory(lib):
    capture = lib.capture_new(lambda a, b: lib.mul_Tensor(lib.neg_(a), b))
    apart = [put(lib, torch.ones(1)) for _ in range(6)]
    shared = [put(lib, torch.ones(1)), put(lib, torch.ones(1))]
    calls = [*zip(apart[:3], apart[3:], strict=True), (shared[0], lib.alias(shared[0]))]
    calls += [(shared[1], shared[1])]
    assert [lib.item(lib.capture_run(capture, call)) for call in calls] == [-1, -1, -1, 1, 1]
    assert lib.capture_stats(capture)["replays"] == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [(0.0, -0.0), (1, 1.0), (1, True), (0j, -0j), ([1], (1,)), ({1: 2}, {1.0: 2}), ("a", b"a")],
)
def test_arguments_that_only_compare_equal_are_recorded_apart(lib, first, second):
    capture = lib.capture_new(lambda given: repr(given))
    results = [lib.capture_run(capture, (given,)) for given in [first] * 3 + [second] * 3]
    assert results == [repr(first)] * 3 + [repr(second)] * 3
    assert lib.capture_stats(capture)["replays"] == 2


def test_nan_is_the_same_argument_each_time(lib):
    capture = lib.capture_new(lambda number: lib.full([1], number))
    assert all(lib.read(lib.capture_run(capture, (math.nan,))).isnan() for _ in range(3))
    assert lib.capture_stats(capture)["replays"] == 1


def test_a_new_default_dtype_is_followed(lib):
    capture = lib.capture_new(lambda: lib.tensor_dtype(lib.ones([1])))
    assert [lib.capture_run(capture) for _ in range(3)] == [torch.float32] * 3
    lib.runtime_set_default_dtype(torch.float64)
    try:
        assert lib.capture_run(capture) == torch.float64
    finally:
        lib.runtime_set_default_dtype(torch.float32)


def test_changes_to_what_a_step_does_not_use_keep_its_recording(lib):
    model, _, step = trainer(lib, "SGD")
    capture = lib.capture_new(step)
    for batch in batches(lib, [5] * 5):
        other, optimizer, _ = trainer(lib, "Adam")
        lib.module_eval(other)
        lib.module_set_at(other, 2, lib.nn_Tanh())
        lib.hook_remove(lib.tensor_register_hook(lib.module_parameters(other)[0], lambda _: None))
        lib.optimizer_add_param_group(optimizer, {"params": [lib.requires_grad_(lib.ones([1]))]})
        lib.module_eval(model)
        lib.module_train(model)
        lib.capture_run(capture, batch)
    require_replays(lib, capture, 3)


def test_a_layer_that_is_made_in_the_step_is_replayed(lib):
    capture = lib.capture_new(lambda x: lib.module_forward(lib.nn_Softsign(), x))
    inputs = [put(lib, torch.tensor([float(n)])) for n in (0, 1, 3)]
    assert [lib.item(lib.capture_run(capture, (x,))) for x in inputs] == [0, 0.5, 0.75]
    require_replays(lib, capture, 1)


def test_a_removed_hook_and_a_new_group_are_followed(lib):
    first, second = (lib.requires_grad_(put(lib, torch.zeros(1))) for _ in range(2))
    optimizer = lib.optim_SGD([first], lr=1.0)
    hook = lib.tensor_register_hook(first, lambda gradient: lib.mul_Scalar(gradient, 10))

    def step():
        lib.optimizer_zero_grad(optimizer)
        lib.tensor_set_grad(second, None)
        lib.tensor_backward(lib.add_Tensor(first, second))
        lib.optimizer_step(optimizer)

    capture = lib.capture_new(step)
    for change in (
        lambda: lib.hook_remove(hook),
        lambda: lib.optimizer_add_param_group(optimizer, {"params": [second]}),
        lambda: None,
    ):
        for _ in range(3):
            lib.capture_run(capture)
        change()
    assert [lib.item(first), lib.item(second)] == [-36, -3]
    assert lib.capture_stats(capture)["replays"] == 3


def test_a_step_that_hands_on_a_leaf_keeps_only_the_latest(lib):
    leaves = [lib.requires_grad_(lib.ones([1000]))]
    lib.scope_detach(leaves[0])

    def step():
        lib.tensor_backward(lib.sum(leaves[0]))
        moved = lib.add_Tensor(lib.detach(leaves[0]), lib.tensor_grad(leaves[0]))
        lib.release(leaves.pop())
        leaves.append(lib.requires_grad_(moved))
        lib.scope_detach(moved)

    capture, live = lib.capture_new(step), []
    for _ in range(8):
        lib.capture_run(capture)
        live.append(lib.live_bytes())
    assert lib.read(leaves[0])[0] == 9
    assert live[-1] == live[3]
    lib.release(leaves[0])


def step_over_an_outer_graph(lib):
    leaf = lib.requires_grad_(lib.ones([1]))
    doubled = lib.mul_Scalar(leaf, 2)
    return lambda x: lib.tensor_backward(lib.mul_Tensor(doubled, x), None, True)


def step_that_catches_an_error(lib):
    def step(x):
        with contextlib.suppress(TorchcError):
            lib.linalg_cholesky(lib.view(lib.neg(x), [1, 1]))

    return step


def step_that_counts_in_data(lib):
    count = lib.zeros([1])
    return lambda x: lib.set_data(count, lib.add_Tensor(count, x))


def step_that_replaces_a_buffer(lib):
    module = lib.module_new("Running")
    return lambda x: lib.module_register_buffer(module, "last", x)


@pytest.mark.parametrize(
    ("make_step", "cause"),
    [
        (step_over_an_outer_graph, "computed outside it"),
        (step_that_catches_an_error, "after an error in aten::"),
        (step_that_counts_in_data, "`data`"),
        (step_that_replaces_a_buffer, "tensors, children or hooks of a Running"),
        (lambda lib: lambda x: lib.info(x)["rank"], "pointer"),
        (lambda lib: lambda x: lib.rand_generator([1], lib.generator_new()), "makes a generator"),
        (lambda lib: lambda x: lib.values(lib.to_sparse(x)), "sparse tensor"),
    ],
)
def test_a_step_that_no_replay_would_equal_is_run_and_says_why(lib, make_step, cause):
    capture, warnings = lib.capture_new(make_step(lib)), []
    lib.warning_set_handler(lib.handle(warnings.append))
    for _ in range(5):
        lib.capture_run(capture, (lib.ones([1]),))
    assert lib.capture_stats(capture) == {"recordings": 5, "replays": 0, "cuda_graph_replays": 0}
    [warning] = (warning for warning in warnings if "not replayed" in warning)
    assert cause in warning


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda lib, x: lib.item(lib.sum(x)), "on the host"),
        (lambda lib, x: lib.read(x), "on the host"),
        (lambda lib, x: lib.tensor_repr(x), "on the host"),
        (lambda lib, x: lib.equal(x, x), "on the host"),
        (lambda lib, x: lib.tensor_split_tensor_indices_or_sections(x, lib.argsort(x)), "host"),
        (lambda lib, x: lib.unsqueeze_(x, 0), "argument's shape"),
        (lambda lib, x: lib.set_data(x, lib.neg(x)), "argument's shape, `data`"),
        (lambda lib, x: lib.requires_grad_(x), "argument's .* requires_grad"),
        (lambda lib, x: lib.quantile_scalar(x, 0.5), "on the host"),
        (lambda lib, x: lib.is_set_to(x, x), "on the host"),
        (lambda lib, x: lib.where(x), "depends on values"),
        (lambda lib, x: lib.nonzero(x), "depends on values"),
        (lambda lib, x: lib.get_item(x, lib.gt_Scalar(x, 0)), "depends on values"),
        (lambda lib, x: lib.add_Tensor(x, torch.ones(1)), "host data"),
        (lambda lib, x: lib.random_manual_seed(1), "seeding"),
        (lambda lib, x: lib.sampler_next(lib.data_Sampler(3)), "using a sampler"),
    ],
)
@pytest.mark.parametrize("inference", [False, True])
def test_what_a_replay_would_get_wrong_is_refused(lib, step, cause, inference):
    lib.context_set_inference_mode(inference)
    capture = lib.capture_new(lambda x: step(lib, x))
    with pytest.raises(TorchcError, match=cause):
        lib.capture_run(capture, (put(lib, torch.ones(3)),))
    assert lib.item(lib.sum(torch.ones(2))) == 2
