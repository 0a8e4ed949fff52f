"""export_samples.py FOLDER: saves a program in two forms, with new inputs and their outputs."""

import sys

import torch
from torch import nn
from torch.export import Dim


class Sample(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten())
        self.calls = nn.Buffer(torch.zeros(()))

    def forward(self, x, *, rows):
        self.calls += 1
        with torch.no_grad():
            frozen = self.layers(x)
        with torch.autocast("cpu", enabled=False):
            scaled = frozen * torch.tensor([0.5]) + self.calls
        chosen = torch.cond(x.sum() > 0, torch.sin, torch.cos, (scaled,))
        half = rows[: x.shape[0]] if rows.shape[0] % 2 == 0 else rows
        return {"chosen": chosen, "parts": (*chosen.split(8, 1), half, x[x > 0], None)}


folder, model, batch = sys.argv[1], Sample().eval(), Dim("batch", max=99)
example = (torch.randn(2, 3, 4, 4),), {"rows": torch.randn(4)}
shapes = {"x": {0: batch}, "rows": {0: 2 * batch}}
program = torch.export.export(model, *example, dynamic_shapes=shapes)
torch.export.save(program, f"{folder}/plain.pt2")
torch.export.save(program.run_decompositions(), f"{folder}/decomposed.pt2")
inputs = {"x": torch.randn(5, 3, 4, 4), "rows": torch.randn(10)}
torch.save((inputs, model(**inputs)), f"{folder}/call.pt")
