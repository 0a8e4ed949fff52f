"""The models that `make models` exports, as Python runs them before that."""

import os
import runpy
import sys
from functools import partial
from pathlib import Path

import torch
from peer import Case, case, tensor_case

ROOT = Path(__file__).resolve().parents[3]
MODELS_PYTHON = ROOT / ".deps/models/environment/bin/python"
TOKENS = 128
# Each model's argument for images, and the output to check.
MODELS = {
    "resnet18": ("x", None),
    "minilm": (None, "last_hidden_state"),
    "vit": ("pixel_values", "logits"),
}


def inference(name: str, batch: int) -> Case:
    if sys.prefix == sys.base_prefix:
        # transformers has an environment of its own, so this peer starts again in that.
        os.execv(MODELS_PYTHON, [str(MODELS_PYTHON), *sys.argv])
    argument, output = MODELS[name]
    if argument:
        inputs = {argument: torch.randn(batch, 3, 224, 224)}
    else:
        tokens = torch.randint(1000, (batch, TOKENS))
        inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
    model = runpy.run_path(str(ROOT / "tests/models/zoo/catalogue.py"))["CATALOGUE"][name].model()

    @torch.inference_mode()
    def step() -> torch.Tensor:
        return model(**inputs)[output] if output else model(**inputs)

    return tensor_case(step)


for model_name in MODELS:
    for size in (1, 16):
        case(f"{model_name}-infer-{size}", "infer")(partial(inference, model_name, size))
