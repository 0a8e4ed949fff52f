.PHONY: sanitize sanitize-memory sanitize-threads edge-sweep

sanitize: sanitize-threads sanitize-memory

sanitize-threads: build/build.ninja
	$(BUILD) --target race-handles
	build/bin/race-handles

# Python's own PyTorch is not sanitized: only the process that holds libtorchc is.
SANITIZED_PYTHON ?= tests/robustness/test_arguments.py tests/oracle tests/io
sanitize-memory: export TORCHC_BUILD := $(CURDIR)/build-sanitize
sanitize-memory: export ASAN_OPTIONS := allocator_may_return_null=1
sanitize-memory: export UBSAN_OPTIONS := print_stacktrace=1
sanitize-memory: test-deps
	$(CMAKE) --preset sanitize
	$(CMAKE) --build build-sanitize --parallel $(JOBS) --target catch2-suites torchc_cli
	ctest --test-dir build-sanitize --output-on-failure --parallel $(JOBS) --label-regex catch2
	TORCHC_PRELOAD="$$(clang -print-file-name=libclang_rt.asan-$$(uname -m).so):$(TORCHC_DEPS)/lib/libstdc++.so.6" \
	  $(PYTHON) -B -m pytest -q $(SANITIZED_PYTHON)

# Over a million calls. SWEEP="--seed 7 --only conv" gives others.
edge-sweep: build/build.ninja
	$(BUILD) --target torchc torchc_test_probes
	PYTHONPATH=tests $(PYTHON) -B -m robustness.edge_sweep $(SWEEP)
	for kind in sparse saved alias overlap; do \
	  PYTHONPATH=tests $(PYTHON) -B -m robustness.edge_sweep --tamper $$kind $(SWEEP) || exit 1; done
