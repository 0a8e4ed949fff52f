"""Scenes that need a process of their own, without torch. `python -m robustness.hosts SCENE`."""

import ctypes
import os
import sys
import time
from pathlib import Path

from harness.binding import Binding
from harness.data import LIBRARY, Handle, TorchcError
from robustness.edge_calls import PROBES, Caller
from robustness.isolation import Isolation


def process_state():
    status = Path("/proc/self/status").read_text().splitlines()
    process = ctypes.CDLL(None)
    return (
        [line for line in status if line.startswith(("Threads", "SigCgt", "SigIgn", "SigBlk"))],
        sorted(os.listdir("/proc/self/fd")),
        ctypes.cast(process.malloc, ctypes.c_void_p).value,
        # A library that flushes denormals to zero would change this.
        repr(sys.float_info.min / len(status)),
    )


def load():
    before = process_state()
    ctypes.CDLL(str(LIBRARY), os.RTLD_GLOBAL)
    assert process_state() == before
    Binding()
    assert process_state() == before


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20


def go_idle():
    lib = Binding()
    lib.call("runtime_set_thread_count", 1)
    threads, megabytes = os.listdir("/proc/self/task"), resident_megabytes()
    for count, size in ((2, 1 << 25), (4096, 1 << 14)):
        lib.c.scope_open(lib.ctx)
        for _ in range(count):
            lib.call("ones", [size])
        assert resident_megabytes() > megabytes + 200
        lib.c.scope_close(lib.ctx)
        deadline = time.monotonic() + 60
        while resident_megabytes() > megabytes + 64 or os.listdir("/proc/self/task") != threads:
            assert time.monotonic() < deadline, "the memory or the thread has stayed"
            time.sleep(0.1)


def warn_on_a_worker():
    ctypes.CDLL(str(PROBES)).warn_on_a_thread()


def start_then_warn_on_a_worker():
    Binding()
    warn_on_a_worker()


def run_out_of_memory():
    lib = Binding()
    lib.call("runtime_set_thread_count", 1)
    text = bytes(1 << 16)

    def tensors():
        return lib.c.empty_memory_format(lib.ctx, (ctypes.c_int64 * 1)(1 << 22), 1, 0, None)

    def values():
        return lib.c.value_from_bytes(lib.ctx, text, len(text))

    def exhaust_and_recover():
        for allocate in (tensors, values, tensors):
            lib.c.scope_open(lib.ctx)
            while allocate():
                pass
            lib.c.scope_close(lib.ctx)
            try:
                lib.check()
            except TorchcError as error:
                assert error.kind == "out_of_memory", error
            assert allocate()
            assert lib.call("item", lib.call("sum", lib.call("ones", [1000]))) == 1000

    death = Isolation().run(exhaust_and_recover)
    assert death is None, death


OWN_MEMORY = (ctypes.c_int64 * 2)(7, 8)


def over_own_memory(lib):
    layout = (lib.c.types["ScalarType"]["values"]["int64"], (ctypes.c_int64 * 1)(2), 1, None, -1)
    return Handle("Tensor", lib.call("tensor_wrap_memory", OWN_MEMORY, 16, *layout, None, None))


def index_beyond_an_internal_operator():
    lib = Caller()
    arguments = ("_convert_indices_from_coo_to_csr", (lib.call("full", [1], 2**40), 3))
    print(Isolation().run(lambda: lib.call("dispatch_call", *arguments)).cause)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
