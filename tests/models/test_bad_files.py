"""What is refused at load, in a process with little memory."""

import random
from pathlib import Path

import pytest
import torch
from harness.data import TorchcError
from harness.remote import Remote
from models.kit import edit_archive, export, refused
from torch import nn


@torch.library.custom_op("tests::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    return x * 2


twice.register_fake(torch.empty_like)


@pytest.fixture(scope="module")
def remote():
    with Remote(TORCHC_STOCK_KERNELS="1") as capped:
        capped.mm(torch.ones(1, 1), torch.ones(1, 1))
        capped.cap_memory(256 << 20)
        yield capped


@pytest.fixture(scope="module")
def program():
    return export(nn.Linear(3, 2, bias=False), (torch.ones(1, 3),))


def node(document):
    return document["graph_module"]["graph"]["nodes"][0]


def weight(listing):
    return listing["config"]["weight"]


def test_all_that_cannot_run_is_named(lib, save):
    def unknown(_, x):
        return torch.ops.prims.sin(twice(x)) + 1

    path = save(export(unknown, (torch.ones(2),)))
    with refused("unavailable", "prims.sin.default, tests.twice.default"):
        lib.model_load(path)


def test_data_is_no_model(lib, tmp_path):
    torch.save({}, tmp_path / "weights.pt")
    with refused("value", "torch.export.save("):
        lib.model_load(str(tmp_path / "weights.pt"))
    with refused("io", "No such file"):
        lib.model_load(str(tmp_path / "absent.pt2"))


def guard(text):
    return lambda j: j.update(guards_code=[text])


@pytest.mark.parametrize(
    ("change", "kind", "cause"),
    [
        (lambda j: j["schema_version"].update(major=9), "not_implemented", "version 9"),
        (lambda j: j.pop("graph_module"), "value", "graph_module"),
        (lambda j: node(j).update(target="os.system"), "unavailable", "os.system"),
        (
            lambda j: node(j).update(target="torch.ops.aten.from_file.default"),
            "unavailable",
            "file",
        ),
        (lambda j: node(j)["inputs"][0].update(name="new"), "unavailable", "no argument 'new'"),
        (lambda j: node(j)["inputs"].pop(), "value", "lacks the argument 'weight'"),
        (lambda j: node(j)["inputs"][0].update(arg={"as_none": True}), "value", "expected tensor"),
        (
            lambda j: node(j)["inputs"][0].update(arg={"as_scalar_type": 99}),
            "not_implemented",
            "99",
        ),
        (lambda j: node(j)["inputs"][0].update(arg=node(j)["outputs"][0]), "value", "no value is"),
        (lambda j: node(j)["outputs"].clear(), "value", "1 results, not 0"),
        (guard("open('x')"), "not_implemented", "open('x')"),
        (guard("L['other'] > 0"), "not_implemented", "names no input"),
        (guard("(" * 1000), "not_implemented", "nests more than 100 deep"),
        (guard("1+" * 40000), "not_implemented", "over 65536 bytes"),
        (lambda _: b"[" * 100000, "value", "nests more than 200 deep"),
        (lambda _: b" " * 20_000_000, "value", "inflate"),
    ],
)
def test_a_bad_program(lib, save, program, change, kind, cause):
    path = edit_archive(save(program), "models/model.json", change)
    with refused(kind, cause):
        lib.model_load(path)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("sizes", [{"as_int": 2**40}, {"as_int": 3}], "reaches outside"),
        ("sizes", [{"as_int": 2**62}, {"as_int": 2**62}], "no tensor can have"),
        ("sizes", [{"as_int": -1}, {"as_int": 3}], "no tensor can have"),
        ("strides", [{"as_int": 4}, {"as_int": 1}], "reaches outside"),
        ("strides", [{"as_int": -3}, {"as_int": 1}], "reaches outside"),
        ("storage_offset", {"as_int": 1}, "reaches outside"),
        ("dtype", 8, "reaches outside"),
    ],
)
def test_a_weight_past_its_data(lib, save, program, field, value, cause):
    path = save(program)
    edit_archive(
        path, "weights_config.json", lambda j: weight(j)["tensor_meta"].update({field: value})
    )
    with refused("value", cause):
        lib.model_load(path)


def test_a_weight_that_is_pickled_or_fake(lib, save, program):
    with refused("not_implemented", "weight is a tensor subclass"):
        pickled = {"use_pickle": True}
        lib.model_load(
            edit_archive(save(program), "weights_config.json", lambda j: weight(j).update(pickled))
        )
    with refused("value", "weight has no data"):
        lib.model_load(edit_archive(save(program), "weight_0", lambda _: b""))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("scripted", [False, True])
def test_damage_is_refused_or_harmless(lib, save, program, scripted):
    model, x = nn.Linear(3, 2, bias=False), torch.ones(1, 3)
    model.load_state_dict(program.state_dict)
    whole = Path(save(torch.jit.script(model) if scripted else program)).read_bytes()
    refusals = 0
    for place in random.Random(0).sample(range(len(whole)), 100):
        with pytest.raises(TorchcError):
            lib.model_load_bytes(whole[:place])
        damaged = bytearray(whole)
        damaged[place] ^= 0x41
        try:
            loaded = lib.model_load_bytes(bytes(damaged))
        except TorchcError:
            refusals += 1
            continue
        torch.testing.assert_close(lib.read(lib.module_forward(loaded, x)), model(x))
    assert refusals > 20
