.PHONY: conformance-nn

conformance: conformance-nn

# Every sample of module_db, and of op_db's functionals; `make test` takes a seeded few of each.
conformance-nn: library test-deps
	TORCHC_CONFORMANCE=full OMP_NUM_THREADS=1 $(PYTHON) -B -m pytest -q tests/nn
