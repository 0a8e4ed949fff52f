import subprocess
import sys

import pytest
from harness.data import worker_environment


@pytest.fixture
def run():
    """Runs one of this folder's modules, which must succeed, in a process without torch."""

    def run_module(module, *words):
        command = [sys.executable, "-m", f"robustness.{module}", *words]
        done = subprocess.run(command, env=worker_environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run_module
