.PHONY: conformance-optim

conformance: conformance-optim

conformance-optim: library test-deps
	OMP_NUM_THREADS=1 TORCHC_CONFORMANCE=full $(PYTHON) -B -m pytest -q \
	  tests/training/test_optim_db.py tests/training/test_schedulers.py
