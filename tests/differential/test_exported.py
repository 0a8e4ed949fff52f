"""A rewritten graph gives what Python does, whatever aliases and writes its memory."""

import json
import random

import pytest
import torch
from differential.extent import seeds
from differential.weight_routes import LENDING, ROUTES
from torch import nn
from torch.nn import functional as F

CHANNELS = 16
SHAPE = (1, CHANNELS, 4, 4)
CLOSE = {"rtol": 1e-4, "atol": 1e-4}


def write(target, source):
    change = source.tanh()
    return target.mul_(0.5).add_(change)


# Each takes the module and two tensors of SHAPE, and gives one.
INSTRUCTIONS = {
    "block": lambda m, a, b: m.norm(m.conv(a)).relu(),
    "residual": lambda m, a, b: (m.conv(a) + b).relu(),
    "add": lambda m, a, b: (a + b).tanh(),
    "constant": lambda m, a, b: m.gain.exp(),
    "zeros": lambda m, a, b: torch.zeros(SHAPE),
    "whole buffer": lambda m, a, b: m.whole[:1],
    "shared buffer": lambda m, a, b: m.part,
    "from the shared buffer": lambda m, a, b: m.part * 2 + a,
    "from the lone buffer": lambda m, a, b: m.lone.cos() + a,
    "lone buffer": lambda m, a, b: m.lone,
    "idle dropout": lambda m, a, b: F.dropout(a, training=False),
    "dequantize": lambda m, a, b: a.dequantize(),
    "type_as": lambda m, a, b: a.type_as(b),
    "unsafe_chunk": lambda m, a, b: a.unsafe_chunk(1)[0],
    "view": lambda m, a, b: a.view(SHAPE),
    "write": lambda m, a, b: write(a, b),
    "write again": lambda m, a, b: write(b, a),
}


class Program(nn.Module):
    def __init__(self, draw):
        super().__init__()
        self.first = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.conv = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(CHANNELS)
        self.gain = nn.Parameter(torch.rand(SHAPE))
        self.register_buffer("whole", torch.rand(2, *SHAPE[1:]))
        self.register_buffer("part", self.whole[:1])
        self.register_buffer("lone", torch.rand(SHAPE))
        names = draw.choices(list(INSTRUCTIONS), k=draw.randint(4, 10))
        # Recent values are likelier, which makes chains of aliases.
        self.steps = [
            (name, *draw.choices(range(2 + place), [2**n for n in range(2 + place)], k=2))
            for place, name in enumerate(names)
        ]
        self.eval().requires_grad_(False)

    def forward(self, x):
        features = self.first(x).tanh()
        values = [x, features.clone()]
        for name, first, second in self.steps:
            values.append(INSTRUCTIONS[name](self, values[first], values[second]))
        return features, torch.stack(values)


@pytest.fixture(autouse=True)
def without_gradients(lib):
    lib.context_set_grad_enabled(False)


def load(lib, original, folder):
    state = {name: tensor.clone() for name, tensor in original.state_dict().items()}
    program = torch.export.export(original, (torch.rand(SHAPE),))
    original.load_state_dict(state)
    torch.export.save(program, folder / "model.pt2")
    return lib.model_load(str(folder / "model.pt2"))


def check_call(lib, model, original, folder):
    """Gives the names of what ran."""
    x = torch.rand(SHAPE)
    ours, profiler = lib.handle(x), lib.profiler_new()
    lib.profiler_start(profiler)
    outputs = lib.module_call(model, (ours,))
    lib.profiler_stop(profiler)
    torch.testing.assert_close(
        lib.read((outputs, ours, lib.module_state_dict(model))),
        (original(x), x, dict(original.state_dict())),
        msg=lambda message: f"{message}\n{original.steps}",
        **CLOSE,
    )
    lib.profiler_export_chrome_trace(profiler, str(folder / "trace.json"))
    return [each["name"] for each in json.loads((folder / "trace.json").read_text())["traceEvents"]]


def open_route(lib, route, model, original, name):
    """Gives a function that changes one element of that weight, here and there."""
    number = lib.request("run", "differential.weight_routes", "open_route", route, model, name)
    weight = original.get_parameter(name)

    def change(draw):
        weight.view(-1)[draw.randrange(weight.numel())] += 1
        lib.request("run", "differential.weight_routes", "fill", number, weight.clone())

    return change


def may_write_shared_memory(original):
    """The graph then runs as exported."""
    names = {name for name, *_ in original.steps}
    return names & {"whole buffer", "shared buffer"} and names & {"write", "write again"}


@pytest.mark.parametrize("seed", seeds(40, 1500))
def test_a_random_program(lib, seed, tmp_path):
    draw = random.Random(seed)
    torch.manual_seed(seed)
    original = Program(draw)
    model = load(lib, original, tmp_path)
    for _ in range(2):
        check_call(lib, model, original, tmp_path)
    name = draw.choice(["conv.weight", "norm.bias", "gain"])
    change = open_route(lib, draw.choice(list(ROUTES)), model, original, name)
    for _ in range(2):
        check_call(lib, model, original, tmp_path)
        change(draw)
    ran = check_call(lib, model, original, tmp_path)
    assert "packed_conv2d" in ran or may_write_shared_memory(original), original.steps


@pytest.mark.parametrize("route", ROUTES)
def test_a_packed_weight_follows_each_way_to_write_it(lib, route, tmp_path):
    draw = random.Random(0)
    original = Program(draw)
    original.steps = [("constant", 0, 0)]
    model = load(lib, original, tmp_path)
    assert "packed_conv2d" in check_call(lib, model, original, tmp_path)
    change = open_route(lib, route, model, original, "first.weight")
    for _ in range(3):
        ran = check_call(lib, model, original, tmp_path)
        assert ("packed_conv2d" in ran) == (route not in LENDING)
        change(draw)
    check_call(lib, model, original, tmp_path)
    # A call that finds nothing changed folds nothing again.
    assert "aten::exp" not in check_call(lib, model, original, tmp_path)


@pytest.mark.parametrize("source", ["constant", "zeros", "lone buffer", "whole buffer"])
@pytest.mark.parametrize("alias", ["idle dropout", "dequantize", "type_as", "unsafe_chunk", "view"])
def test_a_write_through_a_hidden_alias_reaches_no_folded_value(lib, source, alias, tmp_path):
    original = Program(random.Random(0))
    original.steps = [(source, 0, 0), (alias, 2, 0), ("write", 3, 0)]
    original.steps += [("from the lone buffer", 0, 0), ("from the shared buffer", 0, 0)]
    model = load(lib, original, tmp_path)
    for _ in range(2):
        ran = check_call(lib, model, original, tmp_path)
    assert ("packed_conv2d" in ran) == (source != "whole buffer")


def test_a_kernel_that_only_reads_a_folded_weight_leaves_it_folded(lib, tmp_path):
    class Recurrent(nn.Module):
        steps = ()

        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(4, 4)

        def forward(self, x):
            return self.lstm(x[0])[0] * self.lstm.weight_hh_l0.sum().exp()

    original = Recurrent().requires_grad_(False)
    model = load(lib, original, tmp_path)
    ran = ["aten::exp" in check_call(lib, model, original, tmp_path) for _ in range(3)]
    assert ran == [True, False, False]
