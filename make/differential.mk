.PHONY: test-differential

# `make test` takes the first few seeds of each, and leaves out the sweep of the operators.
test-differential: library test-deps
	TORCHC_DIFFERENTIAL=full $(PYTHON) -B -m pytest -q tests/differential/test_*.py \
	  tests/differential/operator_sweep.py $(TESTS)
