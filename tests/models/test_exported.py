"""What an exported program computes."""

import math
from pathlib import Path

import pytest
import torch
from harness.remote import Remote
from models.kit import Function, Loaded, assert_same, export, megabytes, refused
from torch import nn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim

BATCH = ({0: Dim.DYNAMIC},)


def convolutional():
    layers = [nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(36, 5))


@pytest.fixture(scope="module")
def classifier():
    return export(convolutional().eval(), (torch.randn(2, 3, 8, 8),), shapes=BATCH)


def both_forms(program):
    """As exported, with its mutations; and decomposed, with those as outputs."""
    return program, program.run_decompositions()


def test_a_classifier_at_any_batch_size(load, classifier):
    for program in both_forms(classifier):
        model = load(program)
        for batch in (0, 1, 7):
            images = torch.randn(batch, 3, 8, 8)
            assert_same(model(images), program.module()(images))


def test_a_transformer_with_a_mask(load):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    axes = {0: Dim("batch"), 1: Dim("length", max=64)}
    name = "src_key_padding_mask"
    example = {name: torch.zeros(2, 3, dtype=torch.bool)}
    model = load(export(layer, (torch.randn(2, 3, 8),), example, {"src": axes, name: axes}))
    tokens, mask = torch.randn(3, 9, 8), {name: torch.arange(9) > torch.tensor([[8], [3], [5]])}
    assert_same(model(tokens, **mask), layer(tokens, **mask))


def test_every_kind_of_argument(load):
    def mixed(self, x, index):
        filled = x.masked_fill(x > 0, -math.inf).nan_to_num(neginf=-2.5)
        written = x.clone()
        written[:, index] = 7
        return (
            (filled, torch.full_like(x, math.nan), x * 2j, x.half() * 3, x + self.offset),
            (x[:, index], written, x.split([1, 3], 1), torch.cat([x, x + 1]), x.max(1).indices),
            (x.div(2, rounding_mode="floor"), torch.einsum("ij,kj->ik", x, x), x.sum([])),
            nn.functional.interpolate(x[None, None], scale_factor=1.5, mode="bilinear"),
            x[None, None].contiguous(memory_format=torch.channels_last),
            (torch.tensor([1, 2], dtype=torch.int16), torch.linalg.inv(x[:, :3]), None, 3, 0.5),
        )

    inputs = (torch.randn(3, 4), torch.tensor([2, 0]))
    for program in both_forms(export(mixed, inputs, offset=torch.arange(4.0))):
        assert_same(load(program)(*inputs), program.module()(*inputs))


def test_arithmetic_on_sizes_is_pythons(load):
    def sizes(_, x, k):
        n = x.shape[0]
        whole = (n + k, n * k, -n // 3, -n % 3, n**2, torch.sym_max(n, k), torch.sym_min(n, k))
        real = (n / 4, torch.sym_float(n) ** 0.5, math.trunc(n / 3), torch.sym_sqrt(n))
        return (
            [torch.full((), v, dtype=torch.float64) for v in whole + real],
            x[: n // 2] * n,
            n - 9,
        )

    program = export(sizes, (torch.randn(8), 5), shapes=({0: Dim.AUTO}, Dim.DYNAMIC))
    model = load(program)
    for inputs in ((torch.randn(7), 20), (torch.randn(12), 3)):
        assert_same(model(*inputs), sizes(None, *inputs))
    with refused("value", "does not fit in 64 bits"):
        model(torch.randn(8), 2**62)


def test_sizes_that_depend_on_data(load):
    def positives(_, x):
        count = x.argmax().item()
        torch._check(count < 3)
        return x[x > 0], torch.ones(count), x * x.min().item()

    model = load(export(positives, (torch.randn(4),)))
    x = torch.tensor([1.0, -2, 3, 0])
    assert_same(model(x), positives(None, x))
    with refused("runtime", "assertion failed"):
        model(torch.arange(4.0))


def test_values_are_freed_after_their_last_use(save):
    def chain(_, start):
        x = start.expand(4 << 20) + 1
        for _ in range(60):
            x = x + 1
        return x[0]

    path = save(export(chain, (torch.zeros(1),)))
    with Remote() as fresh:
        model = Loaded(fresh, fresh.model_load(path))
        before = megabytes(fresh, "VmHWM")
        assert model(torch.zeros(1)) == 61
        assert megabytes(fresh, "VmHWM") < before + 10 * 16


def test_control_flow(load):
    def flow(self, x, steps):
        chosen = torch.cond(x.sum() > 0, self.linear, lambda x: x.cos() * x.shape[0], (x,))
        start = (torch.tensor(0), x)
        _, doubled = while_loop(lambda i, _: i < steps, lambda i, x: (i + 1, x * 2), start)
        rows = map_rows(lambda row, top: row - top, x, x.max())
        return chosen, doubled, rows, scan(lambda s, row: (s + row, s * row), x[0] * 1, x)

    inputs = (torch.randn(3, 2), torch.tensor(1))
    program = export(flow, inputs, shapes=(*BATCH, None), linear=nn.Linear(2, 2))
    model, oracle = load(program), program.module()
    for inputs in ((torch.rand(4, 2), torch.tensor(3)), (-torch.rand(2, 2), torch.tensor(0))):
        with torch.no_grad():
            assert_same(model(*inputs), oracle(*inputs))


def test_grad_mode_and_autocast_hold_only_inside(lib, load):
    def wrapped(self, x):
        with torch.no_grad():
            frozen = self.linear(x)
        with torch.autocast("cpu", torch.bfloat16):
            narrow = self.linear(x)
        return frozen, narrow, self.linear(x)

    x = torch.randn(2, 3)
    program = export(wrapped, (x,), linear=nn.Linear(3, 3))
    outputs = load(program).call((x,))
    assert_same(lib.read(outputs), program.module()(x))
    assert [lib.info(output)["requires_grad"] for output in outputs] == [False, True, True]


def test_buffers_and_inputs_are_changed_in_place(lib, load):
    def counting(self, x):
        self.calls += 1
        x.mul_(2)
        return x + self.calls

    for program in both_forms(export(counting, (torch.ones(2),), calls=nn.Buffer(torch.zeros(())))):
        model, x = load(program), lib.handle(torch.ones(2))
        assert [model(x).tolist() for _ in range(2)] == [[3, 3], [6, 6]]
        assert lib.read(x).tolist() == [4, 4]
        assert lib.read(model.get_buffer("calls")) == 2


def test_fine_tuning_follows_python(lib, load):
    original, images = convolutional(), torch.randn(4, 3, 8, 8)
    model = load(export(original, (images,)))
    ours = lib.optim_SGD(model.parameters(), lr=0.1)
    theirs = torch.optim.SGD(original.parameters(), lr=0.1)
    for _ in range(3):
        model.zero_grad()
        lib.tensor_backward(lib.mean(lib.square(model.forward(images))))
        lib.optimizer_step(ours)
        theirs.zero_grad()
        original(images).square().mean().backward()
        theirs.step()
    assert_same(lib.read(model.state_dict()), dict(original.state_dict()))


def test_the_exported_mode_cannot_be_left(load, classifier):
    model = load(classifier)
    assert not model.is_training()
    model.eval()
    with refused("not_implemented", "fixed in evaluation mode"):
        model.train()
    dropping = load(export(nn.Dropout(), (torch.ones(2),)))
    with refused("not_implemented", "fixed in training mode"):
        dropping.eval()
    plain = load(export(nn.ReLU(), (torch.ones(2),)))
    plain.train()
    assert plain.is_training()


def test_tied_weights_stay_tied_and_copies_are_apart(lib, load):
    first, second = nn.Linear(2, 2), nn.Linear(2, 2).requires_grad_(False)
    second.weight = first.weight
    original, x = nn.Sequential(first, second), torch.randn(1, 2)
    original.scratch = nn.Buffer(torch.ones(1), persistent=False)
    model = load(export(original, (x,)))
    trained = {k: lib.info(v)["requires_grad"] for k, v in model.named_parameters().items()}
    assert trained == {"0.weight": True, "0.bias": True, "1.bias": False}
    assert list(model.state_dict()) == list(original.state_dict())

    copy = Loaded(lib, model.deep_copy())
    copy.load_state_dict({k: torch.zeros_like(v) for k, v in original.state_dict().items()})
    assert_same((model(x), copy(x)), (original(x), torch.zeros(1, 2)))


def test_the_graph_follows_its_tensors_to_another_device(lib, load):
    def placed(self, x):
        return self.linear(x) + torch.arange(2) + torch.tensor([1.0, 2.0])

    program = export(placed, (torch.ones(2),), linear=nn.Linear(2, 2))
    moved, x = load(program), lib.ones([2], options={"device": "meta"})
    moved.to("meta")
    for model in (load(program, "meta"), moved):
        assert lib.info(model.forward(x))["device"] == "meta"
        with refused("value", "x must be on meta, but is on cpu"):
            model.forward(torch.ones(2))


def test_a_converted_model_takes_converted_inputs(load, classifier):
    model, images = load(classifier), torch.randn(2, 3, 8, 8)
    model.to(None, torch.float64)
    assert_same(model(images.double()), classifier.module()(images).double(), atol=1e-5, rtol=0)


def test_loading_from_bytes_in_inference_mode_gives_trainable_weights(lib, save):
    x, scaled = (
        torch.ones(2),
        Function(lambda self, x: self.w * x * 3, w=nn.Parameter(torch.ones(2))),
    )
    data = Path(save(export(scaled, (x,)))).read_bytes()
    lib.context_set_inference_mode(True)
    model = Loaded(lib, lib.model_load_bytes(data))
    lib.context_set_inference_mode(False)
    lib.tensor_backward(lib.sum(model.forward(x)))
    assert lib.read(lib.tensor_grad(model.get_parameter("w"))).tolist() == [3, 3]
