"""The peer that runs ONNX Runtime, with all its optimizations and on PyTorch's count of threads."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from main import serve
from served import FILES, register


def load(name: str) -> Callable[..., Sequence[Any]]:
    import numpy
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(FILES / f"{name}.onnx", options)
    names = [argument.name for argument in session.get_inputs()]
    return lambda *inputs: session.run(
        None, dict(zip(names, map(numpy.asarray, inputs), strict=True))
    )


if __name__ == "__main__":
    register(load)
    serve()
