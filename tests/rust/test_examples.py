import subprocess

import pytest
from harness.data import BUILD
from harness.digits import require_same_data_parallel_training_as_c, require_same_training_as_c


@pytest.fixture(scope="module")
def digits():
    subprocess.run(["cargo", "build", "--quiet", "--package", "digits"], check=True)
    return [BUILD / "cargo/debug/digits"]


def test_digits_trains_as_c_does(digits, tmp_path):
    require_same_training_as_c(digits, tmp_path)


def test_digits_trains_on_two_processes_as_c_does(digits, tmp_path):
    require_same_data_parallel_training_as_c(digits, tmp_path)
