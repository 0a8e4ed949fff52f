"""The torchc command."""

import subprocess

import pytest
import safetensors.torch
import torch
from harness.data import BUILD


def run(*arguments, status=0):
    done = subprocess.run([BUILD / "bin/torchc", *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def test_info_has_the_versions_and_the_state_of_cuda(lib):
    fields = dict(line.split(": ", 1) for line in run("info").splitlines())
    assert torch.__version__.startswith(fields["libtorch_version"])
    reason = lib.cuda_unavailable_reason()
    assert fields["cuda"] == ("True" if torch.cuda.is_available() else f"False ({reason})")


@pytest.mark.filterwarnings("ignore")
def test_inspect_lists_a_checkpoint(path):
    others = [torch.eye(2).to_sparse(), torch.quantize_per_tensor(torch.ones(1), 1, 0, torch.qint8)]
    data = {"model": torch.nn.Linear(3, 2).state_dict(), "x": others, "\x1b[2J": {"rate": 0.5}}
    torch.save(data, path)
    assert run("inspect", path).splitlines() == [
        "format: torch",
        "model/weight  float32 [2, 3]",
        "model/bias    float32 [2]",
        "x/0           float32 [2, 2] sparse_coo",
        "x/1           qint8 [1]",
        "'\\x1b[2J'     {'rate': 0.5}",
        "tensors: 4",
        "elements: 13",
    ]


def test_inspect_shows_metadata(path):
    safetensors.torch.save_file({"a": torch.ones(2, dtype=torch.int8)}, path, {"by": "me"})
    assert "format: safetensors\nmetadata by: me\na  int8 [2]\n" in run("inspect", path)


def test_inspect_shows_the_signature_of_a_model(lib, tmp_path):
    path = tmp_path / "model.pt2"
    torch.export.save(torch.export.export(torch.nn.Linear(3, 2), (torch.ones(5, 3),)), path)
    signature = lib.model_signature(lib.model_load(str(path)))
    assert f"format: pt2\n{signature}\nweight  float32 [2, 3]\n" in run("inspect", path)


def test_errors_name_their_cause(path):
    assert "No such file" in run("inspect", path, status=1)
    assert "usage" in run("inspect", status=2)
