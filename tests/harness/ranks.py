"""Two ranks on loopback. Each is a libtorchc process, driven from a thread of its own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness.loopback import LOOPBACK, free_port


def on_both(action, *per_rank):
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(action, range(2), *per_rank))


def join(libs, timeout=60, backend="gloo"):
    port = free_port()
    return on_both(lambda r: libs[r].process_group_new(LOOPBACK, port, r, 2, backend, timeout))


@contextmanager
def python_rank(script="", backend="gloo"):
    """Rank 1 of two, in Python PyTorch. Gives the port for rank 0, and the process."""
    port = free_port()
    joining = (
        "import torch, torch.distributed as dist\n"
        f"dist.init_process_group({backend!r}, 'tcp://{LOOPBACK}:{port}', rank=1, world_size=2)\n"
    )
    command = [sys.executable, "-c", joining + script]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as python:
        yield port, python
