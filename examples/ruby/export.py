"""Exports a small model for serve.rb, and prints a sample request with its answer."""

import json
import sys

import torch
from torch import nn

model = nn.Sequential(nn.Linear(4, 16), nn.GELU(), nn.Linear(16, 3), nn.Softmax(dim=1)).eval()
sample = torch.rand(2, 4)
program = torch.export.export(model, (sample,), dynamic_shapes=({0: torch.export.Dim("batch")},))
torch.export.save(program, sys.argv[1])
print(json.dumps({"input": sample.tolist(), "output": model(sample).tolist()}))
