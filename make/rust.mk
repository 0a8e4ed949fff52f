# See docs/rust.md. Rust 1.85 or later, with clippy and rustfmt, must be on the PATH.
CARGO := cd bindings/rust && PKG_CONFIG_PATH="$(CURDIR)/build/lib/pkgconfig" \
  CARGO_TARGET_DIR="$(CURDIR)/build/cargo" cargo
BINDGEN := $(TORCHC_DEPS)/bindgen/bin/bindgen
RUST_GENERATED := torchc/src/generated torchc-sys/src/generated.rs

.PHONY: rust-wrappers rust-bindings lint-rust format-rust bench-rust test-rust-gpt2

$(BINDGEN):
	cargo install bindgen-cli --version 0.72.1 --locked --debug --no-default-features \
	  --features runtime --root "$(TORCHC_DEPS)/bindgen"

# bindgen makes enumerators unsigned, so sed gives them the type that the functions take.
rust-wrappers: wrappers $(BINDGEN)
	mkdir -p build/wrappers/rust/torchc-sys/src
	LIBCLANG_PATH="$(TORCHC_DEPS)/lib/libclang.so.13" $(BINDGEN) build/include/torchc.h \
	  --allowlist-item '(torchc|TORCHC)_.*' --with-derive-default --merge-extern-blocks \
	  --no-layout-tests --no-doc-comments --use-core --rust-target 1.85 --rust-edition 2024 \
	  --output build/wrappers/rust/torchc-sys/src/generated.rs -- -Ibuild/include
	sed -i -E '/^pub type _bindgen_ty/d; s/_bindgen_ty_[0-9]+/i32/' build/wrappers/rust/torchc-sys/src/generated.rs
	cd build/wrappers/rust && rustfmt --edition 2024 torchc/src/generated/mod.rs torchc-sys/src/generated.rs

rust-bindings: rust-wrappers
	cd bindings/rust && rm -rf $(RUST_GENERATED)
	cp -R build/wrappers/rust bindings/

lint: lint-rust
lint-rust: library rust-wrappers
	@for path in $(RUST_GENERATED); do \
	  diff -rq bindings/rust/$$path build/wrappers/rust/$$path || { echo "run: make bindings"; exit 1; }; done
	$(CARGO) fmt --all --check
	$(CARGO) clippy --quiet --workspace --all-targets -- -D warnings

format: format-rust
format-rust:
	$(CARGO) fmt --all

bench: bench-rust
bench-rust: library
	$(CARGO) build --quiet --release --package bench-rust

# The generator with the real distilgpt2, against Python's transformers.
test-models: test-rust-gpt2
test-rust-gpt2: library model-deps
	$(CARGO) build --quiet --package generate
	TORCHC_BUILD=build $(MODELS_PYTHON) -m pytest -q tests/rust/gpt2.py
