"""Builds against several LibTorch releases have one ABI. `make test-versions` runs this."""

import itertools
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from harness.data import BUILD, ROOT, TorchcError
from harness.remote import Remote

OTHERS = [ROOT / folder for folder in os.environ["TORCHC_OTHER_BUILDS"].split()]
each_build = pytest.mark.parametrize("build", [BUILD, *OTHERS], ids=lambda build: build.name)


def output_of(*command, **environment):
    return subprocess.check_output(command, env=os.environ | environment, text=True)


@cache
def api(build):
    return json.loads((build / "share/torchc/api.json").read_text())


def version(build):
    return api(build)["libtorch_version"]


def functions(build, stable):
    return {item["symbol"]: item for item in api(build)["functions"] if item["stable"] == stable}


def stable_exports(build):
    listing = output_of("nm", "-D", "--defined-only", "-j", build / "lib/libtorchc.so")
    return set(listing.split()) - functions(build, stable=False).keys()


def libtorch_folder(build):
    lines = output_of("ldd", build / "lib/libtorchc.so").splitlines()
    return next(Path(line.split()[2]).parent for line in lines if "libtorch_cpu.so" in line)


def test_each_build_has_another_release():
    assert len({version(build) for build in (BUILD, *OTHERS)}) == len(OTHERS) + 1 > 1


@each_build
def test_the_stable_symbols_are_those_of_the_lock(build):
    lock = (ROOT / "capi/abi.lock").read_text().splitlines()
    locked = {line.split()[0] for line in lock if line.startswith("torchc_")}
    assert stable_exports(build) == stable_exports(BUILD) == functions(build, stable=True).keys()
    assert stable_exports(build) <= locked


@each_build
def test_signatures_defaults_enums_and_structs_are_the_same(build):
    def interface(of):
        calls = {
            symbol: [function.get(key) for key in ("c", "arguments", "results")]
            for symbol, function in functions(of, stable=True).items()
        }
        return calls, api(of)["types"], api(of)["structs"]

    assert interface(build) == interface(BUILD)


@each_build
def test_one_binary_runs_against_it(build):
    printed = output_of(BUILD / "bin/version-probe", LD_LIBRARY_PATH=str(build / "lib"))
    found = dict(line.split(": ", 1) for line in printed.splitlines())
    assert found.pop("bad index").startswith("error, select(): index 5 out of range")
    missing = f"unavailable, aten::linalg_matrix_sqrth does not exist in LibTorch {version(build)}"
    is_older = int(version(build).split(".")[1]) < 14
    assert found == {
        "libtorch": version(build),
        "default slope": "-0.02 3",
        "scaled sum": "8 23",
        "gradient": "-4 6",
        "elements": "2",
        "square root": missing if is_older else "2 3",
        "live handles": "0",
    }


@each_build
def test_each_missing_operator_says_so_and_names_the_version(build):
    script = Path(__file__).with_name("call_unavailable.py")
    printed = output_of(sys.executable, script, TORCHC_BUILD=str(build), PYTHONPATH=ROOT / "tests")
    errors = json.loads(printed)
    assert errors.keys() == {s for s, f in functions(build, True).items() if "unavailable" in f}
    for symbol, (kind, message) in errors.items():
        assert kind == "unavailable"
        assert f"aten::{functions(build, True)[symbol]['name']}" in message
        assert message.endswith(f"LibTorch {version(build)}")


@each_build
def test_the_optimizers_give_the_values_of_the_newest_pytorch(build):
    names = ("optimizer_dtypes", "optimizers", "optim_db", "amp")
    suites = [ROOT / f"tests/training/test_{name}.py" for name in names]
    environment = os.environ | {"TORCHC_BUILD": str(build)}
    subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-q", *suites], env=environment, check=True
    )


@pytest.mark.parametrize(
    "build",
    [b for b in OTHERS if "TORCHC_TENSORBOARD:BOOL=OFF" in (b / "CMakeCache.txt").read_text()],
    ids=lambda build: build.name,
)
def test_a_build_without_tensorboard_says_so(build, tmp_path):
    with (
        Remote(TORCHC_BUILD=str(build)) as lib,
        pytest.raises(TorchcError, match="TORCHC_TENSORBOARD=ON") as caught,
    ):
        lib.tensorboard_SummaryWriter(str(tmp_path / "runs"))
    assert caught.value.kind == "unavailable"
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("build", "other"), list(itertools.permutations([BUILD, *OTHERS], 2)), ids=lambda b: b.name
)
def test_another_libtorch_is_refused(build, other):
    # As a host that has loaded it already. LD_LIBRARY_PATH yields to some linkers' run paths.
    preload = str(libtorch_folder(other) / "libtorch_cpu.so")
    probe = subprocess.run(
        [BUILD / "bin/version-probe"],
        env=os.environ | {"LD_LIBRARY_PATH": str(build / "lib"), "LD_PRELOAD": preload},
        capture_output=True,
        text=True,
    )
    print(probe.stderr)
    # The loader may refuse first: a wheel's LibTorch also brings in the system's older libstdc++.
    if probe.returncode == 127 or "GLIBCXX" in probe.stderr:
        assert "undefined symbol" in probe.stderr or "not found" in probe.stderr
    else:
        assert probe.returncode == 1
        assert f"built against LibTorch {version(build)}" in probe.stderr
        assert f"loaded LibTorch {version(other)}" in probe.stderr
