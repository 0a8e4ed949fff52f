import io
import json
import zipfile

import torch
from torch.export import Dim

ENTRIES = ("models/model.json", "model_weights_config.json", "model_constants_config.json")


class Shapes(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.nn.Parameter(torch.ones(2))
        self.n = torch.nn.Buffer(torch.zeros(2))

    def forward(self, x, *, more):
        self.n += 1
        return {"a": (x * self.w).split(1, 1), "b": more["y"][: x.shape[0] // 2], "c": None}


class Nested(torch.nn.Module):
    def forward(self, x):
        with torch.no_grad(), torch.autocast("cpu"):
            x = x + torch.tensor([1.5])
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))


def without_metadata(fields):
    return {key: value for key, value in fields.items() if key != "metadata"}


def parts_of(program):
    buffer = io.BytesIO()
    torch.export.save(program, buffer)
    archive = zipfile.ZipFile(buffer)
    for entry in ENTRIES:
        [name] = (name for name in archive.namelist() if name.endswith(entry))
        document = json.loads(archive.read(name), object_hook=without_metadata)
        yield json.dumps(document, separators=(",", ":")).encode()


def seeds():
    rows = Dim("rows", min=4, max=9)
    shapes = {"x": {0: rows}, "more": {"y": {0: 2 * rows + 1}}}
    example = (torch.ones(4, 2),), {"more": {"y": torch.ones(9)}}
    dynamic = torch.export.export(Shapes(), *example, dynamic_shapes=shapes)
    nested = torch.export.export(Nested(), (torch.ones(1),))
    for program in (dynamic, dynamic.run_decompositions(), nested):
        yield b"\0".join(parts_of(program))
    yield b"(L['x'] % 2 == 0 or not -L['x']**2 // 3 >= 1.5) and (1 << 2 if True else max(1, 2) / 3)"
    yield b"Add(Mul(Integer(2), Symbol('s0', integer=True)), FloorDiv(Integer(7), math.floor(2.5)))"
