"""Runs the programs of scenes.cpp."""

import os
import re
import subprocess

from harness.data import BUILD

STATUS = 42
(LIBGOMP,) = re.findall(r"TORCHC_GNU_OPENMP:FILEPATH=(.*)", (BUILD / "CMakeCache.txt").read_text())
GNU = {"LD_PRELOAD": f"{BUILD}/lib/libtorchc_test_gnu_new.so:{LIBGOMP}"}


def play(host, *words, **environment):
    """What it printed. It must end with its own status, after its oldest exit handler."""
    done = subprocess.run(
        [BUILD / "bin" / f"threads-{host}", *words],
        env=os.environ | {"OMP_WAIT_POLICY": "passive"} | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    *lines, last = done.stdout.split("\n")
    assert (done.returncode, last) == (STATUS, "goodbye"), done.stderr
    return lines
