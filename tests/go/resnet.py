"""The service with the real ResNet-18: make test-go-resnet"""

import os
from pathlib import Path

import torch
from go.service import Service, picture, require_right, require_steady_under_load, saved
from harness.data import BUILD


def test_200_clients_for_a_minute():
    path = Path(os.environ["TORCHC_MODELS"]) / "resnet18.pt2"
    exported = torch.export.load(path).module()
    files = [saved(picture(seed), ("PNG", "JPEG")[seed % 2]) for seed in range(8)]
    with Service(BUILD / "bin/go-classify", path) as service:
        for seed, file in enumerate(files):
            # JPEG decoders may differ in their last bits.
            tolerance = (1e-4, 3e-2)[seed % 2]
            require_right(lambda x: exported(x=x), file, service.classify(file), tolerance)
        require_steady_under_load(service, files, seconds=60)
