"""The models of `make test-models`. `catalogue.py FOLDER [NAME...]` exports them to NAME.pt2."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.export import Dim

# timm imports torchvision. PyPI's build of its operators needs CUDA, and the import insists on
# these two, which no model here calls.
for operator in ("nms", "qnms"):
    torch.library.define(f"torchvision::{operator}", "(Tensor a, Tensor b, float c) -> Tensor")


@dataclass
class Entry:
    build: Callable
    inputs: Callable  # from a batch size and a length to keyword arguments
    dynamic_axes: int = 1  # of each input, from the first

    def model(self):
        torch.manual_seed(0)
        return self.build().eval()

    def export(self, path):
        keywords = self.inputs(2, 16)
        shapes = {name: dict.fromkeys(range(self.dynamic_axes), Dim.DYNAMIC) for name in keywords}
        program = torch.export.export(self.model(), (), keywords, dynamic_shapes=shapes)
        torch.export.save(program, path)


def images(name, side=224):
    return lambda batch, _: {name: torch.randn(batch, 3, side, side)}


def tokens(batch, length):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[1:, length // 2 + 1 :] = 0
    return {"input_ids": torch.randint(1, 1000, (batch, length)), "attention_mask": mask}


def token_pairs(batch, length):
    return tokens(batch, length) | {
        "decoder_input_ids": torch.randint(1, 1000, (batch, length + 3))
    }


def spectrograms(batch, _):
    return {"input_features": torch.randn(batch, 80, 3000)}


def waves(batch, length):
    return {"input_values": torch.randn(batch, 400 * length + 400)}


# These libraries take seconds to import, which a run with nothing to export is spared.
def from_timm(name, **options):
    import timm

    return timm.create_model(name, **options)


def pretrained(kind, name, **options):
    import transformers

    return getattr(transformers, kind).from_pretrained(name, **options)


def untrained(kind, **options):
    import transformers

    architecture = getattr(transformers, kind)
    return architecture(architecture.config_class(**options))


SMALL = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
SMALL_TEXT = SMALL | {"intermediate_size": 128, "vocab_size": 1000}

CATALOGUE = {
    "resnet18": Entry(lambda: from_timm("resnet18.a1_in1k", pretrained=True), images("x")),
    "minilm": Entry(
        lambda: pretrained("AutoModel", "sentence-transformers/all-MiniLM-L6-v2"), tokens, 2
    ),
    "distilgpt2": Entry(
        lambda: pretrained("AutoModelForCausalLM", "distilbert/distilgpt2", use_cache=False),
        tokens,
        2,
    ),
    "vit": Entry(
        lambda: pretrained("AutoModelForImageClassification", "google/vit-base-patch16-224"),
        images("pixel_values"),
    ),
    "whisper_encoder": Entry(
        lambda: pretrained("AutoModel", "openai/whisper-tiny").encoder, spectrograms
    ),
    # More architectures, small and with random weights.
    "llama": Entry(
        lambda: untrained("LlamaForCausalLM", **SMALL_TEXT, num_key_value_heads=2, use_cache=False),
        tokens,
        2,
    ),
    "t5": Entry(
        lambda: untrained(
            "T5Model", vocab_size=1000, d_model=64, d_ff=128, num_layers=2, use_cache=False
        ),
        token_pairs,
        2,
    ),
    "wav2vec2": Entry(
        lambda: untrained("Wav2Vec2Model", **SMALL, intermediate_size=128, conv_dim=[32] * 7),
        waves,
        2,
    ),
    "swin": Entry(
        lambda: from_timm("swin_tiny_patch4_window7_224", embed_dim=24, depths=(2, 2, 1, 1)),
        images("x"),
    ),
    "convnext": Entry(lambda: from_timm("convnext_atto", depths=(1, 1, 2, 1)), images("x", 64)),
    "mobilenet": Entry(lambda: from_timm("mobilenetv3_small_050"), images("x", 96)),
}

if __name__ == "__main__":
    for name in sys.argv[2:] or CATALOGUE:
        target = Path(sys.argv[1]) / f"{name}.pt2"
        if not target.exists():
            print(f"Exporting {target}", flush=True)
            unfinished = target.with_suffix(".unfinished.pt2")
            CATALOGUE[name].export(unfinished)
            unfinished.rename(target)
