"""Whole learning-rate curves, beside Python's."""

import math
from types import SimpleNamespace

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from torch.optim import lr_scheduler
from training.twin import FULL, Twin, assert_same, take_warnings

STEPS = 400 if FULL else 40
CLOSE = {"rtol": 1e-9, "atol": 1e-14}
INTERNAL = ("_is_initial", "_get_lr_called_within_step")

# Each takes the classes (s) and an optimizer (o).
SCHEDULES = {
    "lambda": lambda s, o: s.LambdaLR(o, lambda epoch: 0.95**epoch),
    "lambdas": lambda s, o: s.LambdaLR(
        o, [lambda epoch: epoch // 7, lambda epoch: 1 / (1 + epoch)]
    ),
    "multiplicative": lambda s, o: s.MultiplicativeLR(o, lambda epoch: 0.9 + 0.1 / epoch),
    "step": lambda s, o: s.StepLR(o, 7),
    "multi-step": lambda s, o: s.MultiStepLR(o, [20, 0, 5, 5], gamma=0.5),
    "constant": lambda s, o: s.ConstantLR(o),
    "linear": lambda s, o: s.LinearLR(o),
    "linear-to-zero": lambda s, o: s.LinearLR(o, 1.0, 0.0, 30),
    "exponential": lambda s, o: s.ExponentialLR(o, 0.9),
    "polynomial": lambda s, o: s.PolynomialLR(o, 25, 0.9),
    "cosine": lambda s, o: s.CosineAnnealingLR(o, 9, eta_min=1e-5),
    "restarts": lambda s, o: s.CosineAnnealingWarmRestarts(o, 6),
    "longer-restarts": lambda s, o: s.CosineAnnealingWarmRestarts(o, 3, 2, 1e-4),
    "cyclic": lambda s, o: s.CyclicLR(o, 0.01, [0.1, 0.2], 4),
    "cyclic-halving": lambda s, o: s.CyclicLR(o, 0.01, 0.1, 4, 7, "triangular2"),
    "cyclic-exp": lambda s, o: s.CyclicLR(
        o, 0.01, 0.1, 5, 0, "exp_range", 0.9, cycle_momentum=False
    ),
    "cyclic-custom": lambda s, o: s.CyclicLR(o, 0.01, 0.1, 3, scale_fn=lambda cycle: 1 / cycle),
    "one-cycle": lambda s, o: s.OneCycleLR(o, [0.1, 0.3], STEPS),
    "three-phases": lambda s, o: s.OneCycleLR(
        o, 0.1, None, STEPS // 4, 4, anneal_strategy="linear", three_phase=True
    ),
    "plateau": lambda s, o: s.ReduceLROnPlateau(o, patience=2, cooldown=3, min_lr=[1e-5, 1e-3]),
    "plateau-max": lambda s, o: s.ReduceLROnPlateau(o, "max", 0.5, 1, 0.3, "abs"),
    "warm-up": lambda s, o: s.SequentialLR(
        o, [s.LinearLR(o, 0.1), s.CosineAnnealingLR(o, 20), s.ConstantLR(o, 0.5, 9)], [5, 25]
    ),
    "then-restarts": lambda s, o: s.SequentialLR(
        o, [s.ConstantLR(o), s.CosineAnnealingWarmRestarts(o, 4, 2), s.StepLR(o, 3)], [3, 30]
    ),
    "chained": lambda s, o: s.ChainedScheduler([s.ConstantLR(o, 0.1), s.ExponentialLR(o, 0.9)]),
    "nested-sequences": lambda s, o: s.SequentialLR(
        o, [s.SequentialLR(o, [s.LinearLR(o), s.StepLR(o, 2)], [4]), s.ConstantLR(o)], [19]
    ),
    "nested": lambda s, o: s.SequentialLR(
        o, [s.ChainedScheduler([s.LinearLR(o), s.StepLR(o, 2, 0.9)]), s.PolynomialLR(o, 20)], [9]
    ),
}


def classes(lib):
    return SimpleNamespace(**{n: getattr(lib, f"lr_scheduler_{n}") for n in lr_scheduler.__all__})


def without_internals(state):
    state = {key: item for key, item in state.items() if key not in INTERNAL}
    if "_schedulers" in state:
        state["_schedulers"] = [without_internals(inner) for inner in state["_schedulers"]]
    return state


class Scheduled:
    def __init__(self, lib, schedule, optimizer="SGD", options=None):
        self.lib, self.twin = lib, Twin(lib, optimizer, options)
        self.python = schedule(lr_scheduler, self.twin.python)
        self.ours = schedule(classes(lib), self.twin.ours)
        self.twin.run(1)

    def check(self):
        assert_same(self.lib.scheduler_get_last_lr(self.ours), self.python.get_last_lr(), **CLOSE)
        for index, group in enumerate(self.twin.python.param_groups):
            for name in {"lr", "momentum", "betas"} & group.keys():
                option = self.lib.optimizer_get_option(self.twin.ours, name, index)
                assert_same(option, group[name], **CLOSE)

    def run(self, epochs):
        for epoch in epochs:
            self.check()
            needs_metrics = isinstance(self.python, lr_scheduler.ReduceLROnPlateau)
            metrics = [2 + math.sin(epoch) + 5 / (epoch + 1)] * needs_metrics
            self.python.step(*metrics)
            self.lib.scheduler_step(self.ours, *metrics)
        self.check()


@pytest.mark.parametrize("optimizer", ["SGD", "Adam"] if FULL else ["SGD"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_the_curve_matches_and_resumes_in_the_other_library(lib, name, optimizer):
    first = Scheduled(lib, SCHEDULES[name], optimizer)
    first.run(range(13))
    state = lib.scheduler_state_dict(first.ours)
    assert_same(state, without_internals(first.python.state_dict()), **CLOSE)
    groups = first.twin.our_state()["param_groups"]
    assert_same(groups, first.twin.python_state()["param_groups"], **CLOSE)

    second = Scheduled(lib, SCHEDULES[name], optimizer)
    second.python.load_state_dict(state)
    second.twin.python.load_state_dict(first.twin.our_state())
    lib.scheduler_load_state_dict(second.ours, first.python.state_dict())
    lib.optimizer_load_state_dict(second.twin.ours, first.twin.python_state())
    for run in (first, second):
        run.run(range(13, STEPS))
    assert_same(second.python.get_last_lr(), first.python.get_last_lr(), **CLOSE)


def test_every_scheduler_has_a_curve():
    optimizer = torch.optim.SGD([{"params": torch.ones(1)}, {"params": torch.ones(1)}])
    tested = {type(make(lr_scheduler, optimizer)).__name__ for make in SCHEDULES.values()}
    assert tested == set(lr_scheduler.__all__) - {"LRScheduler"}


def test_one_cycle_moves_adams_first_beta(lib):
    Scheduled(lib, SCHEDULES["one-cycle"], "Adam").run(range(20))


@pytest.mark.filterwarnings("ignore:The epoch parameter")
@pytest.mark.parametrize(
    "name",
    [
        "step",
        "multi-step",
        "constant",
        "linear",
        "exponential",
        "polynomial",
        "cosine",
        "lambda",
        "restarts",
        "longer-restarts",
    ],
)
def test_jumping_to_an_epoch(lib, name):
    run = Scheduled(lib, SCHEDULES[name])
    for epoch in [4, 30, 0, 9, 11] + [0.25, 10.5, 22.75] * ("restarts" in name):
        run.python.step(epoch)
        lib.scheduler_step(run.ours, epoch=epoch)
        run.run(range(2))


def test_starting_at_a_later_epoch(lib):
    twin = Twin(lib, "SGD")
    with fails("key", "initial_lr"):
        lib.lr_scheduler_LambdaLR(twin.ours, lambda epoch: epoch, last_epoch=4)
    lib.optimizer_set_option(twin.ours, "initial_lr", 0.5)
    scheduler = lib.lr_scheduler_LambdaLR(twin.ours, lambda epoch: epoch, last_epoch=4)
    assert lib.scheduler_get_last_lr(scheduler) == [2.5, 2.5]


def test_a_rate_that_is_a_tensor_is_filled_in_place(lib):
    rate = lib.handle(torch.tensor(0.5))
    optimizer = lib.optim_SGD([{"params": [lib.ones([1])], "lr": rate}])
    lib.scheduler_step(lib.lr_scheduler_ExponentialLR(optimizer, 0.5))
    assert lib.read(rate) == 0.25
    assert take_warnings(lib) == [
        "ExponentialLR stepped before its optimizer, so the first learning rate is skipped"
    ]


@pytest.mark.parametrize(
    ("option", "schedule"),
    {
        "step_size": lambda s, o: s.StepLR(o, 0),
        "gamma": lambda s, o: s.ExponentialLR(o, float("nan")),
        "factor": lambda s, o: s.ReduceLROnPlateau(o, factor=1),
        "start_factor": lambda s, o: s.LinearLR(o, 0),
        "total_iters": lambda s, o: s.PolynomialLR(o, 0),
        "T_max": lambda s, o: s.CosineAnnealingLR(o, 0),
        "T_mult": lambda s, o: s.CosineAnnealingWarmRestarts(o, 1, 0),
        "mode": lambda s, o: s.CyclicLR(o, 0.1, 0.2, mode="sine"),
        "base_lr": lambda s, o: s.CyclicLR(o, [0.1, 0.1, 0.1], 0.2),
        "total_steps": lambda s, o: s.OneCycleLR(o, 0.1),
        "pct_start": lambda s, o: s.OneCycleLR(o, 0.1, 10, pct_start=2),
        "base_momentum": lambda s, o: s.OneCycleLR(o, 0.1, 10, base_momentum=-1),
        "schedulers": lambda s, o: s.ChainedScheduler([s.ReduceLROnPlateau(o)]),
        "last_epoch": lambda s, o: s.StepLR(o, 1, last_epoch=-5),
    }.items(),
)
def test_a_bad_option_is_named_and_leaves_the_optimizer_alone(lib, option, schedule):
    twin = Twin(lib, "SGD")
    with fails("value", option):
        schedule(classes(lib), twin.ours)
    assert_same(twin.our_state(), twin.python_state())


def test_a_failed_step_or_load_changes_nothing(lib):
    def factor(epoch):
        if epoch == 3:
            raise TorchcError("index", "no factor")
        return 1

    run = Scheduled(lib, lambda s, o: s.ChainedScheduler([s.StepLR(o, 1), s.LambdaLR(o, factor)]))
    saved = run.python.state_dict()
    del saved["_schedulers"][1]["last_epoch"]
    run.run(range(2))
    with fails("index", "no factor"):
        lib.scheduler_step(run.ours)
    with fails("key", "lacks 'last_epoch'"):
        lib.scheduler_load_state_dict(run.ours, saved)
    with fails("value", "only ReduceLROnPlateau"):
        lib.scheduler_step(run.ours, 0.5)
    run.check()
    assert_same(lib.scheduler_state_dict(run.ours), without_internals(run.python.state_dict()))


def test_the_state_of_another_kind_of_scheduler_is_refused(lib):
    step, exponential = (Scheduled(lib, SCHEDULES[name]) for name in ("step", "exponential"))
    with fails("key", "has 'step_size'"):
        lib.scheduler_load_state_dict(exponential.ours, step.python.state_dict())
