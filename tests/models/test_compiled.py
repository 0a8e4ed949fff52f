"""AOTInductor packages."""

import pytest
import torch
from models.kit import Function, Loaded, assert_same, export, refused
from torch import nn
from torch.export import Dim

ORIGINAL = Function(
    lambda self, x, *, y: {"sum": self.linear(x) + y, "none": None}, linear=nn.Linear(4, 3)
)
# These only spare the compiler's time.
QUICKLY = {
    "aot_inductor.precompile_headers": False,
    "aot_inductor.compile_wrapper_opt_level": "O0",
    "compile_threads": 1,
    "cpp.simdlen": 1,
    "cpp.vec_isa_ok": True,
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    batch = {0: Dim("batch", max=9)}
    example = (torch.ones(3, 4),), {"y": torch.ones(3, 3)}
    return torch._inductor.aoti_compile_and_package(
        export(ORIGINAL, *example, {"x": batch, "y": batch}),
        package_path=str(tmp_path_factory.mktemp("compiled") / "model.pt2"),
        inductor_configs=QUICKLY,
    )


def test_a_package_runs(lib, package):
    model, x, y = (
        Loaded(lib, lib.model_load_aoti(package, "cpu")),
        torch.randn(5, 4),
        torch.randn(5, 3),
    )
    assert_same(model(x, y=y), ORIGINAL(x, y=y))
    assert (
        lib.model_signature(model.handle) == "forward(args_0: _, *, y: _) -> {'sum': _, 'none': _}"
    )


@pytest.mark.parametrize(
    ("x", "y", "kind", "cause"),
    [
        (torch.ones(0, 4), torch.ones(0, 3), "runtime", "too small"),
        (torch.ones(10, 4), torch.ones(10, 3), "runtime", "too large"),
        (torch.ones(5, 4), torch.ones(2, 3), "runtime", "expected size"),
        (torch.ones(2, 4).half(), torch.ones(2, 3), "runtime", "unmatched dtype"),
        (torch.ones(4, 2).t(), torch.ones(2, 3), "runtime", "unmatched stride"),
        (torch.ones(2, 4), 1, "runtime", "size to be 2"),
        (torch.ones(2, 4).requires_grad_(), torch.ones(2, 3), "not_implemented", "no gradients"),
    ],
)
def test_inputs_are_checked(lib, package, x, y, kind, cause):
    with refused(kind, cause):
        Loaded(lib, lib.model_load_aoti(package))(x, y=y)


def test_native_code_must_be_asked_for(lib, package, save):
    with refused("value", "holds native code"):
        lib.model_load(package)
    with refused("value", "compiled for cpu, not for meta"):
        lib.model_load_aoti(package, "meta")
    with refused("value", "no compiled model called 'model'"):
        lib.model_load_aoti(save(export(nn.ReLU(), (torch.ones(1),))))
