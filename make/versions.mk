# Each tests/versions/libtorch-X.yml is a release to build against, beside environment.yml's.
RELEASES ?= $(patsubst tests/versions/libtorch-%.yml,%,$(wildcard tests/versions/libtorch-*.yml))

.PHONY: test-versions

test-versions: TARGETS += version-probe
test-versions: library test-deps $(RELEASES:%=library-%)
	TORCHC_OTHER_BUILDS='$(RELEASES:%=build-%) $(OTHER_BUILDS)' \
	  $(PYTHON) -B -m pytest -v tests/versions

libtorch-%: deps
	@cmp -s tests/versions/$@.yml .deps/$@/environment.yml || \
	  scripts/create-environment tests/versions/$@.yml "$(TORCHC_DEPS)/$@"

library-2.10: TOOLS := -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++ -DTORCHC_MIMALLOC=OFF
library-%: TOOLS ?= -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++

# These builds are not optimized: they check the interface, and that takes half the time.
library-%: libtorch-%
	PATH="$(TORCHC_DEPS)/$</bin:$$PATH" $(CMAKE) -B build-$* -G Ninja $(TOOLS) \
	  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O0 -DTORCHC_EXAMPLES=OFF -DTORCHC_TENSORBOARD=OFF \
	  -DCMAKE_PREFIX_PATH="$(TORCHC_DEPS)/$<" -DTORCHC_LIBTORCH="$(TORCHC_DEPS)/$<"
	$(CMAKE) --build build-$* --parallel $(JOBS) --target torchc -- -k 0
