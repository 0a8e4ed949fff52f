"""TorchScript."""

import pytest
import torch
from models.kit import Loaded, assert_same, megabytes, refused
from torch import Tensor, nn

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


class Scripted(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3))
        self.total = nn.Buffer(torch.zeros(()))
        self.labels = ["cat", "dog"]
        self.gain = 2.0

    def forward(self, x: Tensor, shift: float = 0.0):
        return self.body(x) * self.gain + shift

    @torch.jit.export
    def add(self, amount: int):
        if amount < 0:
            raise ValueError("a negative amount")
        self.total = self.total + amount
        self.labels.append("bird")

    @torch.jit.export
    def four(self, pair: tuple[Tensor, Tensor]):
        return pair[0] + 1, pair[1] + 2, pair[0] * 3, pair[1] * 4

    @torch.jit.export
    def mixed(self, x: Tensor):
        return x, None, {"a": [x, x + 1]}, "text", 0.5


@pytest.fixture
def original():
    return Scripted()


@pytest.fixture
def model(load, original):
    return load(torch.jit.script(original))


def test_methods_keep_their_structure(lib, model, original):
    x = torch.randn(4, 3)
    assert_same(model(x, shift=1), original(x, 1.0))
    assert sorted(model.method_names()) == ["add", "forward", "four", "mixed"]
    assert_same(lib.read(model.call_method("four", ((x, -x),))), original.four((x, -x)))
    assert_same(lib.read(model.call_method("mixed", None, {"x": x})), original.mixed(x))
    assert_same(Loaded(lib, model.get_submodule("body.0"))(x), original.body[0](x))
    assert "forward(Tensor x, float shift=0.) -> Tensor" in lib.model_signature(model.handle)


def test_errors_name_their_cause(lib, model):
    with refused("key", "Scripted has no method 'five'"):
        model.call_method("five")
    with refused("type", "Scripted.add argument 'amount'"):
        model.call_method("add", ("one",))
    with refused("runtime", "a negative amount"):
        model.call_method("add", (-1,))
    model.add_module("body", lib.nn_Linear(3, 3))
    with refused("type", "child 'body' cannot be replaced"):
        model(torch.ones(2, 3))


def test_attributes_go_both_ways(lib, model, original):
    copy = Loaded(lib, model.deep_copy())
    model.call_method("add", (5,))
    assert lib.read(model.get_buffer("total")) == 5
    assert model.attribute("labels") == ["cat", "dog", "bird"]
    assert (lib.read(copy.attribute("total")), copy.attribute("labels")) == (0, ["cat", "dog"])

    x, original.gain = torch.randn(4, 3), 3.0
    model.set_option("gain", 3.0)
    assert_same(model(x), original(x))
    with refused("type", "expected float"):
        model.set_option("gain", "high")


def test_training_follows_python(lib, model, original):
    x, optimizer = torch.randn(4, 3), lib.optim_SGD(model.parameters(), lr=0.1)
    lib.tensor_backward(lib.sum(lib.relu(model.forward(x))))
    lib.optimizer_step(optimizer)
    original(x).relu().sum().backward()
    torch.optim.SGD(original.parameters(), lr=0.1).step()
    assert_same(lib.read(model.state_dict()), dict(original.state_dict()))
    model.eval()
    model.to(None, torch.float64)
    assert_same(model(x.double()), original.eval().double()(x.double()), atol=1e-5, rtol=0)


def test_a_traced_module(load):
    original, x = nn.Linear(3, 2), torch.randn(1, 3)
    assert_same(load(torch.jit.trace(original, x))(x), original(x))


def test_memory_is_flat_over_many_calls(lib, load):
    def swap(pair: tuple[Tensor, Tensor]):
        return pair[1], pair[0]

    model = load(torch.jit.script(swap))
    for call in range(1000):
        lib.scope_open()
        fresh = lib.ones([1 << 20])
        model.call(((fresh, fresh),))
        lib.scope_close()
        if call == 20:
            before = megabytes(lib, "VmRSS")
    assert megabytes(lib, "VmRSS") < before + 100


class Named(torch.nn.Module):
    def forward(self, name: str) -> str:
        return name + "!"


def test_a_dtype_stands_for_its_name_where_text_is_wanted(load):
    assert load(torch.jit.script(Named()))(torch.float32) == "float32!"
