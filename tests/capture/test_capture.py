"""tests/cuda runs these again with DEVICE set to a GPU."""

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


def test_a_write_to_an_argument_that_is_passed_twice_is_refused(lib):
    capture, x = (
        lib.capture_new(lambda a, b: lib.mul_Tensor(lib.neg_(a), b)),
        put(lib, torch.ones(1)),
    )
    with pytest.raises(TorchcError, match="an argument shares"):
        lib.capture_run(capture, (x, x))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda lib, x: lib.item(lib.sum(x)), "on the host"),
        (lambda lib, x: lib.read(x), "on the host"),
        (lambda lib, x: lib.tensor_repr(x), "on the host"),
        (lambda lib, x: lib.equal(x, x), "on the host"),
        (lambda lib, x: lib.tensor_split_tensor_indices_or_sections(x, lib.argsort(x)), "host"),
        (lambda lib, x: lib.unsqueeze_(x, 0), "argument's shape"),
        (lambda lib, x: lib.nonzero(x), "depends on values"),
        (lambda lib, x: lib.get_item(x, lib.gt_Scalar(x, 0)), "depends on values"),
        (lambda lib, x: lib.add_Tensor(x, torch.ones(1)), "host data"),
        (lambda lib, x: lib.random_manual_seed(1), "seeding"),
        (lambda lib, x: lib.sampler_next(lib.data_Sampler(3)), "using a sampler"),
    ],
)
def test_what_a_replay_would_get_wrong_is_refused(lib, step, cause):
    capture = lib.capture_new(lambda x: step(lib, x))
    with pytest.raises(TorchcError, match=cause):
        lib.capture_run(capture, (put(lib, torch.ones(3)),))
    assert lib.item(lib.sum(torch.ones(2))) == 2
