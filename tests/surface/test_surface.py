"""The library, the header, the description and the lock must agree."""

import os
import re
from pathlib import Path

import pytest
import torch
import torchgen
from harness.commands import output
from harness.data import BUILD, LIBRARY, ROOT, api
from harness.errors import fails

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{BUILD}/include"]
USES_LITERALS = """
#include <torchc.h>
torchc_tensor f(torchc_context ctx, int n) {
  torchc_tensor t = torchc_full(ctx, TORCHC_INTS(2, n), TORCHC_FLOAT(1), TORCHC_NO_OPTIONS);
  t = torchc_argmax(ctx, t, TORCHC_SOME(int64_t, 0), false);
  return torchc_tensor_get_item(ctx, t, TORCHC_ITEMS(TORCHC_ELLIPSIS, TORCHC_AT(n)));
}
"""


def described(stable_only):
    return {f["symbol"] for f in api()["functions"] if f["stable"] or not stable_only}


def declared(*flags):
    code = output("cc", "-E", "-xc", "-", *STRICT, *flags, input=USES_LITERALS)
    return set(re.findall(r'visibility\("default"\)\)\)[^;(]*?(torchc_\w+)\s*\(', code))


def test_the_library_exports_what_is_described_and_nothing_else():
    symbols = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY)
    assert set(symbols.split()) == described(stable_only=False)


def test_the_header_declares_internal_operators_only_on_request():
    assert declared() == described(stable_only=True)
    assert declared("-DTORCHC_UNSTABLE") == described(stable_only=False)


def test_the_lock_is_current():
    lock = (ROOT / "capi/abi.lock").read_text().splitlines()
    assert lock == (BUILD / "generated/abi.lock").read_text().splitlines(), "run `make lock`"
    functions = {
        line.split()[0] for line in lock if re.match(r"torchc_\w+ (?!struct .*;|typedef)", line)
    }
    assert functions == described(stable_only=True)


def test_every_native_function_has_a_c_function_with_its_schema():
    native = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    schemas = {
        f"aten::{text}" for text in re.findall(r"^- func: (.*?)\s*$", native.read_text(), re.M)
    }
    operators = [f for f in api()["functions"] if f["kind"] == "operator"]
    assert len(schemas) == 2585
    assert {f["schema"] for f in operators if "unavailable" not in f} == schemas


def test_the_library_carries_its_description(lib):
    assert lib.api_json() == (BUILD / "share/torchc/api.json").read_bytes()


@pytest.mark.parametrize(
    "compiler", ["cc -xc -std=c99", "clang -xc -std=c99", "c++ -xc++ -std=c++11", "clang -xc++"]
)
def test_the_header_compiles_strictly(compiler):
    output(
        *compiler.split(), "-fsyntax-only", "-DTORCHC_UNSTABLE", *STRICT, "-", input=USES_LITERALS
    )


def test_the_library_has_a_soname_and_a_clean_run_path():
    dynamic = output("readelf", "--dynamic", LIBRARY)
    assert "[libtorchc.so.0]" in dynamic
    assert all(
        Path(p).is_absolute() and Path(p).is_dir()
        for p in re.search(r"r(?:un)?path: \[(.*)\]", dynamic)[1].split(":")
    )


def test_an_extensions_operators_are_called_by_name(lib):
    with fails("io", "No such file"):
        lib.dispatch_load_library("/no/such/library.so")
    lib.dispatch_load_library(str(BUILD / "lib/libtorchc_test_extension.so"))
    ones = torch.ones(2)
    assert lib.read(lib.dispatch_call("torchc_test::scale", (ones,))).tolist() == [2, 2]
    assert lib.read(lib.dispatch_call("torchc_test::scale", (ones,), {"factor": 3})).tolist() == [
        3,
        3,
    ]


def test_an_installed_copy_is_found_by_pkg_config_and_cmake(tmp_path):
    prefix, source = tmp_path / "prefix", ROOT / "examples/c/tensors.c"
    output("cmake", "--install", BUILD, "--prefix", prefix)
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = output("pkg-config", "--cflags", "--libs", "torchc", env=environment).split()
    output("cc", source, "-o", tmp_path / "first", *flags)

    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(user C)\nfind_package(torchc 0.1 REQUIRED)\n"
        f"add_executable(second {source})\ntarget_link_libraries(second torchc::torchc)\n"
    )
    output("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path / "build")
    for program in (tmp_path / "first", tmp_path / "build/second"):
        assert "tensor([2., 4., 6.])" in output(program, env={})
