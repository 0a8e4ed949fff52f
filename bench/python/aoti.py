"""The peer that runs AOTInductor's packages."""

from collections.abc import Callable

import torch
from main import serve
from served import FILES, Tensors, register


def load(name: str) -> Callable[..., Tensors]:
    loader = torch._inductor.aoti_load_package(str(FILES / f"{name}.aoti.pt2")).loader
    return lambda *inputs: loader.run(inputs)


if __name__ == "__main__":
    register(load)
    serve()
