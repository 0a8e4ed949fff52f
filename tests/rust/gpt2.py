"""The generator against Python's transformers: make test-rust-gpt2"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness.data import BUILD
from huggingface_hub import hf_hub_download

NAME = "distilbert/distilgpt2"


@pytest.fixture(scope="module")
def generate():
    files = [
        hf_hub_download(NAME, f) for f in ("config.json", "model.safetensors", "tokenizer.json")
    ]
    environment = os.environ | {"LD_LIBRARY_PATH": str(BUILD / "lib")}
    return lambda prompt, count: subprocess.run(
        [BUILD / "cargo/debug/generate", Path(files[0]).parent, prompt, str(count)],
        capture_output=True,
        text=True,
        env=environment,
    )


@pytest.fixture(scope="module")
def python():
    # transformers imports torchvision if it is there, and PyPI's build of that needs CUDA.
    sys.modules["torchvision"] = None
    from transformers import AutoModelForCausalLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(NAME), AutoModelForCausalLM.from_pretrained(NAME)


@pytest.mark.parametrize(
    "prompt", ["The", "In a shocking finding, scientists discovered", "Naïve café — 東京 is", ""]
)
def test_greedy_text_is_the_same(generate, python, prompt):
    tokenizer, model = python
    inputs = tokenizer(prompt or tokenizer.bos_token, return_tensors="pt")
    ids = model.generate(**inputs, max_new_tokens=40, do_sample=False)[0]
    result = generate(prompt, 40)
    assert result.stdout == tokenizer.decode(ids, skip_special_tokens=True) + "\n", result.stderr


def test_too_long_a_text_is_refused(generate):
    result = generate("The", 1024)
    assert (result.returncode, result.stdout) == (1, "")
    assert "the model takes 1024" in result.stderr
