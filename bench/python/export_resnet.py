"""Exports the ResNet-18 that the other peers build: export_resnet.py PATH"""

import sys

import torch
from networks import resnet18

torch.manual_seed(0)
torch.export.save(
    torch.export.export(resnet18().eval(), (torch.ones(1, 3, 224, 224),)), sys.argv[1]
)
