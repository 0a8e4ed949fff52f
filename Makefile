# A front to the CMake presets. Each target installs what it needs into .deps/.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

MACHINE_PATH := $(PATH)
export TORCHC_DEPS := $(or $(realpath .deps),$(CURDIR)/.deps)
export PATH := $(TORCHC_DEPS)/bin:$(PATH)
# A precompiled header names its checkout's files, so checkouts must not share a cache.
export CCACHE_DIR := $(TORCHC_DEPS)/ccache
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

CMAKE := $(TORCHC_DEPS)/bin/cmake
PYTHON := $(TORCHC_DEPS)/bin/python
BUILD := $(CMAKE) --build build --parallel $(JOBS)

.PHONY: library all deps test-deps demo test bench lint format lock install clean

library: build/build.ninja
	$(BUILD) --target torchc torchc_cli $(TARGETS)

all: build/build.ninja
	$(BUILD)

demo: build/build.ninja
	$(BUILD) --target digits
	build/bin/digits examples/data/digits.safetensors build/digits-weights.safetensors

test: all test-deps
	$(TORCHC_DEPS)/bin/ctest --test-dir build --output-on-failure --parallel $(JOBS) $(TESTS)

bench: build/build.ninja
	$(BUILD) --target benchmarks
	$(PYTHON) bench/run.py $(CASES)

# clang-tidy reads the precompiled headers, those of the benchmarks too.
lint: all test-deps
	$(BUILD) --target benchmarks
	scripts/lint $(FILES)

format: deps
	scripts/lint --fix $(FILES)

# Adds new functions to the stable ABI.
lock: build/build.ninja
	$(BUILD) --target torchc_generated
	$(CMAKE) -E copy_if_different build/generated/abi.lock capi/abi.lock

install: library
	$(CMAKE) --install build --prefix "$(PREFIX)"

clean:
	rm -rf build build-*

# The stamps are copies of what was installed, so that only a real change installs again.
deps:
	@cmp -s environment.yml .deps/environment.yml || scripts/create-environment environment.yml "$(TORCHC_DEPS)"

test-deps: deps
	@cmp -s tests/requirements.txt .deps/requirements.txt || { \
	  $(PYTHON) -m pip install --quiet --root-user-action ignore -r tests/requirements.txt && \
	  cp tests/requirements.txt .deps/; }

build/build.ninja: CMakePresets.json | deps
	$(CMAKE) --preset default

-include make/*.mk
