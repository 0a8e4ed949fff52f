from harness.digits import require_same_training_as_c


def test_digits_trains_as_c_does(tmp_path):
    require_same_training_as_c(["cargo", "run", "--quiet", "--package", "digits", "--"], tmp_path)
