"""Two ranks on loopback. Each is a libtorchc process, driven from a thread of its own."""

from concurrent.futures import ThreadPoolExecutor

from harness.loopback import LOOPBACK, free_port


def on_both(action, *per_rank):
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(action, range(2), *per_rank))


def join(libs, timeout=60, backend="gloo"):
    port = free_port()
    return on_both(lambda r: libs[r].process_group_new(LOOPBACK, port, r, 2, backend, timeout))
