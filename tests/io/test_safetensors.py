"""safetensors files both ways, and the indices of sharded checkpoints."""

import json

import pytest
import safetensors.torch
import torch

from . import file_samples as samples
from .file_checks import assert_same, described, refusal

DTYPES = [*safetensors.torch._TYPES.values(), torch.float8_e8m0fnu, torch.float4_e2m1fn_x2]


def by_name(tensors):
    return dict(sorted(tensors.items()))


def test_every_dtype_both_ways(lib, path):
    data = {str(dtype): samples.pattern(dtype) for dtype in DTYPES}
    data |= {"scalar": torch.tensor(1.5), "empty": torch.empty(0, 2), 'é "\\\n': torch.ones(1)}
    safetensors.torch.save_file(data, path)
    assert_same(lib, by_name(lib.io_load(str(path))), by_name(data))
    lib.io_save(data, str(path), "safetensors")
    assert described(by_name(safetensors.torch.load_file(path))) == described(by_name(data))
    assert_same(lib, lib.io_load(str(path)), data)


def test_views_are_saved_as_their_values(lib):
    data = samples.views()
    flipped = {"conjugate": lib.conj(torch.tensor([1 + 2j]))}
    saved = safetensors.torch.load(lib.io_save_bytes(data | flipped, "safetensors"))
    expected = data | {"conjugate": torch.tensor([1 - 2j])}
    assert described(by_name(saved)) == described(by_name(expected))


def test_metadata_both_ways(lib, path):
    metadata = {"format": "pt", 'quote"d': "naïve\n"}
    lib.io_save_safetensors({"a": torch.ones(1)}, str(path), metadata)
    assert safetensors.safe_open(path, "pt").metadata() == metadata
    safetensors.torch.save_file({"a": torch.ones(1)}, path, metadata)
    assert lib.io_load_metadata(str(path)) == metadata
    assert list(lib.io_load(str(path))) == ["a"]
    safetensors.torch.save_file({}, path)
    assert lib.io_load_metadata(str(path)) == {}


@pytest.mark.parametrize("length", [ord("{"), ord("<"), 0x80, 0x8B1F, 0x7B20])
def test_a_length_that_looks_like_another_format(load, length):
    assert load(samples.safetensors_bytes(b"{}".ljust(length))) == {}


def test_true_is_one_whatever_the_byte(lib, load):
    header = {"a": {"dtype": "BOOL", "shape": [3], "data_offsets": [0, 3]}}
    loaded = load(samples.safetensors_bytes(header, b"\0\2\xff"))
    assert_same(lib, loaded, {"a": torch.tensor([False, True, True])})


@pytest.mark.parametrize(
    ("data", "kind", "cause"),
    [
        (torch.ones(1), "type", "a dict of tensors"),
        ({"step": 1}, "type", "'step' is int"),
        ({1: torch.ones(1)}, "type", "name is int"),
        ({"__metadata__": torch.ones(1)}, "value", "reserved"),
        ({"z": torch.ones(1, dtype=torch.complex128)}, "type", "'z' is complex128"),
    ],
)
def test_what_the_format_cannot_keep(lib, data, kind, cause):
    assert cause in refusal(lib.io_save_bytes, data, "safetensors", kind=kind)


@pytest.fixture
def load_index(lib, tmp_path):
    """Loads an index that lies beside the shards `one` and `sub/two`."""
    folder = tmp_path / "model"
    (folder / "sub").mkdir(parents=True)
    safetensors.torch.save_file({"a": torch.zeros(1), "c": torch.ones(1)}, tmp_path / "blob")
    (folder / "one").symlink_to("../blob")
    torch.save({"b": torch.ones(2)}, folder / "sub/two")

    def load(weight_map, encoding="utf-8"):
        text = json.dumps({"metadata": {"total_size": 16}, "weight_map": weight_map}, indent=2)
        (folder / "index").write_text(text, encoding, newline="\r\n")
        return lib.io_load(str(folder / "index"))

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_index_gathers_its_shards(lib, load_index, tmp_path, encoding):
    expected = {"a": torch.zeros(1), "b": torch.ones(2), "c": torch.ones(1)}
    assert_same(lib, load_index({"a": "one", "b": "sub/two", "c": "./one"}, encoding), expected)
    assert_same(lib, load_index({"a": "one", "b": "sub/two"}), expected)
    assert lib.io_load_metadata(str(tmp_path / "model/index")) == {"total_size": 16}


@pytest.mark.parametrize("shard", ["../blob", "sub/../../blob", "{}/blob", "", "one\0"])
def test_a_shard_must_be_inside_the_folder(load_index, tmp_path, shard):
    assert "not inside" in refusal(load_index, {"a": shard.format(tmp_path)})


def test_a_wrong_index_names_its_fault(load_index):
    assert "absent': No such file" in refusal(load_index, {"a": "absent"}, kind="io")
    assert "'one' lacks 'b'" in refusal(load_index, {"b": "one"})
    assert "its own path" in refusal(load_index, {"a": "index"})
    assert "weight_map" in refusal(load_index, None)
    assert "UTF-16" in refusal(load_index, {"a": "one"}, "utf-16")
