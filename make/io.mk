# make fuzz [FUZZERS="zip npy"] [FUZZ_SECONDS=600]; add -j2 to run two at once.
FUZZERS ?= $(patsubst tests/fuzz/%_fuzzer.cpp,%,$(wildcard tests/fuzz/*_fuzzer.cpp))
FUZZ_SECONDS ?= 600

.PHONY: fuzz fuzzers test-large-files

fuzz: $(FUZZERS:%=fuzz-%)

fuzzers: build/build.ninja
	$(BUILD) --target $(FUZZERS:%=fuzz-%)

fuzz-%: fuzzers
	$(PYTHON) tests/fuzz/run.py $* $(FUZZ_SECONDS)

test-large-files: library
	$(PYTHON) -m pytest -q tests/io/large_files.py

.PHONY: bench-first-load

bench-first-load: library
	$(PYTHON) bench/first_load.py
