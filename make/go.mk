# See docs/go.md. Go 1.26 must be on the PATH.
GO := env PKG_CONFIG_PATH="$(CURDIR)/build/lib/pkgconfig" go
GO_MODULES := bindings/go examples/go bench/go
GO_COMMITTED := find bindings/go -name '*_generated.go'

.PHONY: go-wrappers go-bindings lint-go format-go bench-go bench-go-crowd test-go-resnet

go-wrappers: wrappers
	gofmt -w build/wrappers/go

go-bindings: go-wrappers
	$(GO_COMMITTED) -delete
	cp -R build/wrappers/go bindings/

lint: lint-go
lint-go: library go-wrappers
	@{ $(GO_COMMITTED) -printf '%P\n'; find build/wrappers/go -type f -printf '%P\n'; } | sort -u | \
	  xargs -I% cmp bindings/go/% build/wrappers/go/% || { echo "run: make bindings"; false; }
	gofmt -d $(GO_MODULES)
	for module in $(GO_MODULES); do $(GO) -C $$module vet ./... || exit; done

format: format-go
format-go:
	gofmt -w $(GO_MODULES)

bench: bench-go
bench-go: library
	$(GO) -C bench/go build -o "$(CURDIR)/build/bin/bench-go" .

# The memory and threads of 500 goroutines, with a pool and without. CROWD=-help shows the options.
bench-go-crowd: library
	$(GO) -C bench/go build -o "$(CURDIR)/build/bin/bench-go-crowd" ./crowd
	build/bin/bench-go-crowd $(CROWD)

# The service with the real ResNet-18, under 200 clients for a minute.
test-models: test-go-resnet
test-go-resnet: library model-deps
	$(MAKE) models NAMES=resnet18
	$(GO) -C examples/go build -o "$(CURDIR)/build/bin/go-classify" ./classify
	TORCHC_BUILD=build TORCHC_MODELS="$(MODELS)" $(MODELS_PYTHON) -m pytest -q -s tests/go/resnet.py
