# See docs/installing.md.
VERSION := $(word 3,$(shell grep "^project.torchc" CMakeLists.txt))
PACKAGE := torchc-$(VERSION)-linux-$(shell uname -m)
PACKAGING := $(TORCHC_DEPS)/packaging
# MKL's kernels for one processor repeat much of the next one's, so the dictionary is large.
# It takes a quarter of an hour, and preset=9e gains under 1%. XZ_FLAGS=-0 is quick.
XZ_FLAGS ?= --threads=1 --x86 --lzma2=preset=6,dict=192MiB

.PHONY: packaging-deps package reference test-install

test: packaging-deps
packaging-deps: deps
	@cmp -s scripts/package/environment.yml "$(PACKAGING)/environment.yml" || \
	  scripts/create-environment scripts/package/environment.yml "$(PACKAGING)"

package: export PATH := $(PATH):$(PACKAGING)/bin
package: library gem packaging-deps
	rm -rf build/package
	$(PYTHON) -B scripts/package/stage.py build "$(TORCHC_DEPS)" build/package/$(PACKAGE)
	tar -C build/package --sort=name --owner=0 --group=0 --mode=go-w \
	  -I '"$(PACKAGING)/bin/xz" $(XZ_FLAGS)' -cf build/package/archive $(PACKAGE)
	mv build/package/archive dist/$(PACKAGE).tar.xz
	rm -rf build/package
	@ls -lh dist

reference: build/build.ninja
	$(BUILD) --target torchc_generated
	$(PYTHON) scripts/reference/write.py build build/reference.html

test-install: TARGETS += digits
test-install: package test-deps
	$(PYTHON) -B -m pytest -v tests/package/installing.py $(TESTS)
