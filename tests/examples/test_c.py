import subprocess

import torch
from harness.data import BUILD, ROOT
from safetensors.torch import load_file
from torch import nn

DATA = ROOT / "examples/data/digits.safetensors"


def run(name, *arguments):
    return subprocess.run([BUILD / "bin" / name, *arguments], capture_output=True, text=True)


def network():
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 32, 3, padding=1), nn.ReLU()),
        *(nn.MaxPool2d(2), nn.Flatten(), nn.Linear(512, 10)),
    )


def test_tensors():
    assert run("tensors").stdout.splitlines() == [
        "tensor([2., 4., 6.])",
        "as expected: shape '[2, 2]' is invalid for input of size 3",
    ]


def test_digits_learns_and_python_predicts_the_same_labels(lib, tmp_path):
    weights = tmp_path / "weights.safetensors"
    result = run("digits", DATA, weights)
    assert (result.returncode, result.stderr) == (0, "")

    data, model = load_file(DATA), network()
    images, labels = data["images"][::5, None] / 16, data["labels"][::5]
    model.load_state_dict(load_file(weights))
    predicted = model(images).argmax(1)
    accuracy = (predicted == labels).double().mean().item()
    assert accuracy >= 0.97
    assert result.stdout.splitlines()[-1] == f"test accuracy: {accuracy:.4f}"

    ours = lib.nn_Sequential(
        [
            *(lib.nn_Conv2d(1, 16, 3, padding=1), lib.nn_ReLU()),
            *(lib.nn_Conv2d(16, 32, 3, padding=1), lib.nn_ReLU()),
            *(lib.nn_MaxPool2d(2), lib.nn_Flatten(), lib.nn_Linear(512, 10)),
        ]
    )
    lib.module_load_state_dict(ours, lib.io_load(str(weights)))
    assert torch.equal(lib.read(lib.module_forward(ours, images)).argmax(1), predicted)


def test_digits_names_a_missing_file(tmp_path):
    result = run("digits", tmp_path / "absent", tmp_path / "weights")
    assert (result.returncode, result.stdout) == (1, "")
    assert "absent" in result.stderr
