"""What a trace holds, as a viewer reads it."""

import json

import pytest
import torch
from models.kit import refused


@pytest.fixture
def profile(lib, tmp_path):
    """Runs some work under a new profiler, and returns the trace's events."""

    def run(work, **options):
        profiler = lib.profiler_new(**options)
        lib.profiler_start(profiler)
        try:
            work()
        finally:
            lib.profiler_stop(profiler)
        return events_of(lib, profiler, tmp_path)

    return run


def events_of(lib, profiler, folder):
    lib.profiler_export_chrome_trace(profiler, str(folder / "trace.json"))
    trace = json.loads((folder / "trace.json").read_bytes())
    return [event for event in trace["traceEvents"] if event["ph"] != "M"]


def only(events, name):
    [event] = (event for event in events if event["name"] == name)
    return event


def names_inside(outer, events):
    start, end = outer["ts"], outer["ts"] + outer["dur"]
    return {
        event["name"]
        for event in events
        if event["tid"] == outer["tid"] and start <= event["ts"] <= end and event is not outer
    }


def test_operators_come_with_their_shapes(lib, profile):
    left, right = lib.ones([2, 3]), lib.ones([3, 4])
    events = profile(
        lambda: [lib.mm(left, right), lib.cat([left, left]), lib.add_Tensor(left, left)]
    )
    product = only(events, "aten::mm")
    assert product["args"] == {"Input Dims": [[2, 3], [3, 4]], "Input type": ["float32"] * 2}
    assert product["ts"] + product["dur"] <= only(events, "aten::cat")["ts"]
    assert only(events, "aten::cat")["args"]["Input Dims"] == [[[2, 3], [2, 3]], []]
    assert only(events, "aten::add")["dur"] > 0
    assert only(profile(lambda: lib.mm(left, right), record_shapes=False), "aten::mm")["args"] == {}


def trainer(lib):
    model = lib.nn_Sequential([lib.nn_Linear(3, 2), lib.nn_Tanh()])
    optimizer = lib.optim_Adam(lib.module_parameters(model))

    def step(batch):
        lib.optimizer_zero_grad(optimizer)
        lib.autograd_backward([lib.sum(lib.module_forward(model, batch))])
        lib.optimizer_step(optimizer)

    return step


def test_a_training_step_in_a_range(lib, profile):
    step, batch = trainer(lib), lib.ones([5, 3])

    def work():
        opened = lib.profiler_begin_range("step")
        step(batch)
        lib.profiler_end_range(opened)
        lib.cos(batch)

    events = profile(work)
    inside = names_inside(only(events, "step"), events)
    assert {"Sequential", "TanhBackward0", "Adam"} <= inside
    assert only(events, "aten::cos")["name"] not in inside
    assert "aten::addmm" in names_inside(only(events, "Linear"), events)
    assert "aten::tanh_backward" in names_inside(only(events, "TanhBackward0"), events)
    categories = [only(events, name)["cat"] for name in ("step", "Linear", "TanhBackward0", "Adam")]
    assert categories == ["user_annotation", "module", "backward", "optimizer"]


def test_a_replay(lib, profile):
    capture, batch = lib.capture_new(trainer(lib)), lib.ones([5, 3])
    for _ in range(4):
        lib.capture_run(capture, (batch,))
    events = profile(lambda: lib.capture_run(capture, (batch,)))
    assert {"aten::tanh_backward", "Adam"} <= names_inside(only(events, "replay"), events)


def test_an_exported_model(lib, profile, tmp_path):
    layers = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.Softmax(1)).eval()
    images = torch.ones(1, 3, 8, 8)
    torch.export.save(torch.export.export(layers, (images,)), tmp_path / "model.pt2")
    model, images = lib.model_load(str(tmp_path / "model.pt2")), lib.handle(images)
    lib.context_set_grad_enabled(False)
    lib.module_forward(model, images)
    events = profile(lambda: lib.module_forward(model, images))
    inside = names_inside(only(events, lib.module_class_name(model)), events)
    assert "aten::softmax" in inside
    assert any("conv" in name for name in inside)


def test_names_stay_text(lib, profile):
    name = '"},{"ph":"X"}\\\n\t</script> é {}'
    events = profile(lambda: lib.profiler_end_range(lib.profiler_begin_range(name)))
    assert [event["name"] for event in events] == [name]


def test_ranges_that_cross_get_their_own_track(lib, profile):
    def work():
        first, second = lib.profiler_begin_range("first"), lib.profiler_begin_range("second")
        for opened in (first, second, second, 0):
            lib.profiler_end_range(opened)
        lib.profiler_begin_range("left open")

    phases = [(event["name"], event["ph"]) for event in profile(work)]
    assert phases == [("first", "b"), ("first", "e"), ("second", "X"), ("left open", "X")]


def test_only_what_runs_between_start_and_stop_is_recorded(lib, tmp_path):
    profiler, tensor = lib.profiler_new(), lib.ones([2])
    assert lib.profiler_begin_range("before") == 0
    for recorded in (lib.sin, lib.tanh):
        lib.profiler_start(profiler)
        recorded(tensor)
        lib.profiler_stop(profiler)
        lib.cos(tensor)
    names = [event["name"] for event in events_of(lib, profiler, tmp_path)]
    assert names == ["aten::sin", "aten::tanh"]


def test_a_full_profiler_says_so(lib, profile):
    tensor = lib.ones([2])
    assert len(profile(lambda: [lib.sin(tensor) for _ in range(5)], max_events=3)) == 3
    assert b"last 2 events" in lib.warning_take()


def test_misuse(lib, tmp_path):
    running, other = lib.profiler_new(), lib.profiler_new()
    lib.profiler_start(running)
    with refused("runtime", "running already"):
        lib.profiler_start(other)
    lib.profiler_stop(other)
    assert lib.profiler_begin_range("still running") != 0
    with refused("runtime", "stop it first"):
        events_of(lib, running, tmp_path)
    lib.release(running)
    assert lib.profiler_begin_range("released") == 0
    with refused("io", "missing/trace.json"):
        events_of(lib, other, tmp_path / "missing")
    with refused("value", "max_events"):
        lib.profiler_new(max_events=0)
    assert events_of(lib, other, tmp_path) == []
