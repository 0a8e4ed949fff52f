from harness.data import LIBRARY, ROOT
from harness.digits import require_same_training_as_c


def test_digits_trains_as_c_does(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHC_LIBRARY", str(LIBRARY))
    command = ["ruby", "-I", ROOT / "bindings/ruby/lib", ROOT / "examples/ruby/digits.rb"]
    require_same_training_as_c(command, tmp_path)
