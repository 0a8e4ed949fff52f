"""What the archive holds, moved from where it was laid out. `make test-install` does the rest."""

import filecmp
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness.commands import output
from harness.data import BUILD, ROOT, api

DEPS = Path(sys.prefix).resolve()
TOOLS = os.environ | {"PATH": f"{DEPS}/bin:{DEPS}/packaging/bin:{os.defpath}"}
SYSTEM = {"PATH": os.defpath}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    stage = ROOT / "scripts/package/stage.py"
    output(sys.executable, stage, BUILD, DEPS, folder / "staged", env=TOOLS)
    yield (folder / "staged").rename(folder / "moved élsewhere")
    shutil.rmtree(folder)


def ruby(package, script, *arguments):
    command = [shutil.which("ruby"), "-rffi", "-I", ROOT / "bindings/ruby/lib", "-e", script]
    return output(*command, *arguments, env={"TORCHC_LIBRARY": package / "lib"})


def test_a_host_with_the_systems_libstdcxx_opens_it(package, tmp_path):
    host = tmp_path / "host"
    source = Path(__file__).with_name("host.cpp")
    output("c++", source, "-o", host, "-rdynamic", f"-I{package}/include", "-ldl", env=SYSTEM)
    lines = output(host, package / "lib/libtorchc.so", env={}).splitlines()
    assert lines[:4] == [
        "0.5+1",
        "tensor(64.)",
        "shape '[1000]' is invalid for input of size 1",
        "0.5+1",
    ]
    loaded = {Path(path) for path in re.findall(r" (/.*\.so[.\d]*)$", "\n".join(lines), re.M)}
    outside = {path.name.split(".")[0] for path in loaded if package not in path.parents}
    glibc = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "librt"}
    assert outside - glibc == {"libgcc_s", "libstdc++"}
    assert not any(DEPS in path.parents for path in loaded)
    assert any(path.name.startswith("libmkl_vml") for path in loaded)


@pytest.mark.parametrize("scope", [os.RTLD_LOCAL, os.RTLD_GLOBAL], ids=["local", "global"])
@pytest.mark.parametrize("first", ["say", "refuse"])
def test_it_opens_beside_a_plugin_with_the_systems_libstdcxx(package, tmp_path, scope, first):
    """With only a soname of its own, our libstdc++ crashed or silenced the plugin in these."""
    plugin, source = tmp_path / "plugin.so", Path(__file__).with_name("plugin.cpp")
    output("c++", "-shared", "-fPIC", source, "-o", plugin, env=SYSTEM)
    script = f"""
        def say
          plugin = FFI::DynamicLibrary.open(ARGV[0], {os.RTLD_NOW | scope})
          FFI::Function.new(:void, [], plugin.find_function("say")).call
        end
        def refuse
          require "torchc"
          puts((Torch.ones(2).view(3) rescue $!.message))
        end
        $stdout.sync = true
        {first}; refuse; say
    """
    assert ruby(package, script, plugin).splitlines()[1:] == [
        "shape '[3]' is invalid for input of size 2",
        "0.5 1000",
    ]


def test_an_extension_with_its_own_libstdcxx_uses_the_packages_libtorch(package, tmp_path):
    extension = shutil.copy(BUILD / "lib/libtorchc_test_extension.so", tmp_path)
    output("patchelf", "--add-needed", "libtorch.so", extension, env=TOOLS)
    script = """
        require "torchc"
        Torch::Dispatch.load_library(ARGV[0])
        p Torch::Dispatch.call("torchc_test::scale", [Torch.ones(2)]).to_a
        puts File.binread("/proc/self/maps").scan(%r{/.*/libtorch(?:_cpu)?\\.so}).uniq.sort
    """
    assert ruby(package, script, extension).splitlines() == [
        "[2.0, 2.0]",
        f"{package}/lib/torchc/libtorch.so",
        f"{package}/lib/torchc/libtorch_cpu.so",
    ]


def test_the_command_runs_whatever_the_loader_is_told(package):
    command = [package / "bin/torchc", "inspect", ROOT / "examples/data/digits.safetensors"]
    assert "images" in output(*command, env={})
    assert str(DEPS) not in output(
        "ldd", command[0], env=SYSTEM | {"LD_LIBRARY_PATH": DEPS / "lib"}
    )


def test_no_text_names_the_build_machines_folders(package):
    for path in package.rglob("*"):
        if path.is_file() and ".so" not in path.suffixes and path.parent.name != "bin":
            assert not re.search(f"{ROOT}/|{DEPS}/", path.read_text(errors="replace")), path


def test_mkl_is_unchanged_and_has_kernels_for_every_processor(package):
    libraries = list(package.glob("lib/torchc/libmkl*"))
    assert all(filecmp.cmp(path, DEPS / "lib" / path.name, shallow=False) for path in libraries)
    # The names that MKL may open are in its core.
    core = next(package.glob("lib/torchc/libmkl_core*")).read_bytes()
    opened = {name.decode() for name in re.findall(rb"libmkl_\w+\.so\.\d+", core)}
    kernels = {name for name in opened if (DEPS / "lib" / name).exists()}
    kernels -= {name for name in opened if re.search("thread|sequential", name)}
    assert len(kernels) >= 10
    assert kernels <= {path.name for path in libraries}


def test_the_licences_are_there(package):
    licences = package / "share/torchc/licences"
    assert "Intel Simplified Software License" in (licences / "mkl/license.txt").read_text()
    assert "Facebook" in (licences / "libtorch/LICENSE").read_text()
    assert "GNU GENERAL PUBLIC LICENSE" in (licences / "libstdcxx/COPYING3").read_text()


def test_the_reference_has_the_whole_stable_abi(package):
    page = (package / "share/torchc/reference.html").read_text()
    entries = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["entries"]
    names = {entry["name"] for entry in entries}
    assert {function["symbol"] for function in api()["functions"] if function["stable"]} <= names
    assert {t["c_type"] for t in api()["types"] if t["passing"] in ("handle", "enum")} <= names
    assert {"torchc_tensor_info", "torchc_destructor", "TORCHC_SLICE", "TORCHC_INTS"} <= names
