"""Many threads call one model at once, from C."""

import subprocess

import torch
from harness.data import BUILD
from models.kit import export
from torch import nn


def test_concurrent_calls(save):
    def counting(self, x):
        self.calls.copy_(self.calls + 1)
        return x

    layers = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU()).eval()
    steady = save(export(layers, (torch.ones(1, 3, 9, 9),)))
    counter = save(export(counting, (torch.ones(1, 3, 9, 9),), calls=nn.Buffer(torch.zeros(()))))
    printed = subprocess.check_output([BUILD / "bin/model-callers", steady, counter], text=True)
    assert printed == "800 results agreed, 800 calls counted\n"
