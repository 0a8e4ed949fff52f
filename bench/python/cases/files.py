import os
import tempfile
from collections.abc import Callable

import safetensors.torch
import torch
from peer import Case, case, tensor_case

Tensors = dict[str, torch.Tensor]


def load_case(save: Callable[[Tensors, str], None], load: Callable[[str], Tensors]) -> Case:
    """Loads a file of 1 GB and reads every tensor once."""
    with tempfile.NamedTemporaryFile() as file:
        # A child writes it, so that this process's memory is that of loading alone.
        if os.fork() == 0:
            save({str(i): torch.rand(1 << 20) for i in range(256)}, file.name)
            os._exit(0)
        os.wait()
        path = f"/proc/self/fd/{os.open(file.name, os.O_RDONLY)}"
    return tensor_case(lambda: torch.stack([tensor.sum() for tensor in load(path).values()]))


@case("load-1gb", "micro")
def load_torch() -> Case:
    return load_case(torch.save, torch.load)


@case("load-1gb-mapped", "micro")
def map_torch() -> Case:
    return load_case(torch.save, lambda path: torch.load(path, mmap=True))


# This loader always maps the file.
@case("load-1gb-safetensors", "micro")
@case("load-1gb-safetensors-mapped", "micro")
def load_safetensors() -> Case:
    return load_case(safetensors.torch.save_file, safetensors.torch.load_file)
