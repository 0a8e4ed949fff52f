# Real architectures, exported by Python and run through the C ABI. See docs/models.md.
MODELS := $(TORCHC_DEPS)/models
MODELS_PYTHON := $(MODELS)/environment/bin/python

.PHONY: chart model-deps models served-models test-models test-manual-models

# The environment borrows PyTorch from .deps/. These two would bring another, given the chance.
model-deps: deps
	@cmp -s tests/models/zoo/requirements.txt "$(MODELS)/requirements.txt" || { \
	  $(PYTHON) -m venv --system-site-packages "$(MODELS)/environment" && \
	  $(MODELS_PYTHON) -m pip install --quiet --no-compile -r tests/models/zoo/requirements.txt && \
	  $(MODELS_PYTHON) -m pip install --quiet --no-compile --no-deps timm==1.0.32 torchvision==0.29.2 && \
	  cp tests/models/zoo/requirements.txt "$(MODELS)/"; }

# Writes .deps/models/NAME.pt2 for each of NAMES, or for every model, unless it is there.
models: model-deps
	$(MODELS_PYTHON) tests/models/zoo/catalogue.py "$(MODELS)" $(NAMES)

test-models: TARGETS += run-model
test-models: library models
	TORCHC_BUILD=build TORCHC_MODELS="$(MODELS)" $(MODELS_PYTHON) -m pytest -q tests/models/zoo/compare.py $(TESTS)

test-models: test-manual-models
test-manual-models: library model-deps
	$(MODELS_PYTHON) -B -m pytest -q tests/manual/with_models.py

bench: NAMES := resnet18 minilm vit
bench: served-models
served-models: models
	$(MODELS_PYTHON) bench/python/export_served.py

chart: model-deps
	$(MODELS_PYTHON) bench/chart.py build/bench.json docs/speed.svg
