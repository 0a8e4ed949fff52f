import file_samples as samples
import torch
from safetensors.torch import save


def seeds():
    yield save({})
    yield save({"a": torch.tensor(1.5), "é": torch.empty(0, 2)}, {"format": "pt"})
    for dtype in torch.bool, torch.bfloat16, torch.int64, torch.float4_e2m1fn_x2:
        yield save({"a": samples.pattern(dtype), "b": samples.pattern(torch.float32)})
