import pytest
from harness.data import LIBRARY, ROOT
from harness.digits import require_same_data_parallel_training_as_c, require_same_training_as_c


@pytest.mark.parametrize(
    "require_same", [require_same_training_as_c, require_same_data_parallel_training_as_c]
)
def test_digits_trains_as_c_does(require_same, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHC_LIBRARY", str(LIBRARY))
    require_same(
        ["ruby", "-I", ROOT / "bindings/ruby/lib", ROOT / "examples/ruby/digits.rb"], tmp_path
    )
