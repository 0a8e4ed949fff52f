"""Writes each inference case's model in every peer's format, unless it is there.

The peers get programs for the case's own shapes, and AOTInductor may freeze the weights.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
from served import FILES, SERVED, enter_models_environment


def write(path: Path, save: Callable[[str], object]) -> None:
    if not path.exists():
        print(f"Writing {path}", flush=True)
        unfinished = path.with_name(f"unfinished-{path.name}")
        save(str(unfinished))
        unfinished.rename(path)


def export(name: str) -> None:
    served = SERVED[name]
    inputs = tuple(served.inputs())
    model = cache(lambda: served.model().eval().requires_grad_(False))

    @cache
    def program() -> Any:
        if served.calls == 1:
            return torch.export.export(model(), inputs)
        length = {2: torch.export.Dim("length", min=2, max=1000)}
        shapes = ((None, *[length] * (len(inputs) - 1)),)
        return torch.export.export(model(), inputs, dynamic_shapes=shapes)

    if served.calls > 1:
        write(FILES / f"{name}.pt2", lambda path: torch.export.save(program(), path))
    write(
        FILES / f"{name}.torchscript",
        lambda path: torch.jit.trace(model(), inputs, check_trace=False).save(path),
    )
    write(
        FILES / f"{name}.onnx",
        lambda path: torch.onnx.export(program(), verbose=False).save(path, external_data=False),
    )
    write(
        FILES / f"{name}.aoti.pt2",
        lambda path: torch._inductor.aoti_compile_and_package(
            program(), package_path=path, inductor_configs={"freezing": True}
        ),
    )


if __name__ == "__main__":
    enter_models_environment()
    FILES.mkdir(exist_ok=True)
    with torch.no_grad():
        for case_name in SERVED:
            export(case_name)
