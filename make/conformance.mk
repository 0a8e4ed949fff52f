.PHONY: conformance

# Other files add their checks as prerequisites, so the operators' total is the last line.
conformance: export TORCHC_CONFORMANCE ?= full
conformance: library test-deps
	@cd tests && OMP_NUM_THREADS=1 $(PYTHON) -B -m conformance '$(OPERATORS)'
