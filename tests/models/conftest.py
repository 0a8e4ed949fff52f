import itertools

import pytest
import torch
from models.kit import Loaded


@pytest.fixture
def save(tmp_path):
    """Saves an exported program or a TorchScript module, and gives the path."""
    numbers = itertools.count()

    def save_model(model):
        path = str(tmp_path / f"model{next(numbers)}.pt2")
        is_exported = isinstance(model, torch.export.ExportedProgram)
        (torch.export.save if is_exported else torch.jit.save)(model, path)
        return path

    return save_model


@pytest.fixture
def load(lib, save):
    """Hands a model over to torchc."""
    return lambda model, device=None: Loaded(lib, lib.model_load(save(model), device))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
