# make bench-wide [WIDE="--parts small,large --match pool"]
.PHONY: bench-wide

bench-wide: TARGETS += wide-stock wide-torchc
bench-wide: library test-deps
	PYTHONPATH=tests $(PYTHON) -B bench/wide/compare.py $(WIDE)
