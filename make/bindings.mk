# The Go and Rust wrappers are generated, and committed for their package managers' sake.
.PHONY: bindings wrappers

bindings: go-bindings rust-bindings

# Into build/wrappers/, where each language formats its own.
wrappers: build/build.ninja
	$(BUILD) --target torchc_generated torchc_wrappers
