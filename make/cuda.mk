# These use the machine's own compiler, CMake, Python and PyTorch, and no network. See docs/gpus.md.
CUDA_BUILD ?= build-cuda
CUDA_OPTIONS ?= -DTORCHC_HIGHWAY=OFF -DTORCHC_MIMALLOC=OFF -DTORCHC_TENSORBOARD=OFF
ON_GPU := PATH="$(MACHINE_PATH)" TORCHC_BUILD="$(abspath $(CUDA_BUILD))"

STAND_IN := LD_PRELOAD="$(abspath $(CUDA_BUILD))/stand_in/libcuda.so.1"

.PHONY: cuda test-cuda test-cuda-ruby bench-cuda stand-in test-cuda-host bench-cuda-host

cuda:
	$(ON_GPU) cmake -B $(CUDA_BUILD) -G Ninja -DTORCHC_BENCHMARKS=ON -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" $(CUDA_OPTIONS)
	$(ON_GPU) cmake --build $(CUDA_BUILD) --parallel $(JOBS)

test-cuda: cuda
	$(ON_GPU) TORCHC_TEST_DEVICE=cuda python3 -B -m pytest -q tests/cuda/on_gpu_*.py tests/capture $(TESTS)

bench-cuda: cuda
	$(ON_GPU) cmake --build $(CUDA_BUILD) --parallel $(JOBS) --target bench-torchc bench-cpp
	$(ON_GPU) python3 bench/python/export_resnet.py $(CUDA_BUILD)/resnet18.pt2
	$(ON_GPU) python3 bench/run.py --peers torchc,cpp,python,python-graphs 'cuda-*'

# Apart, since it also needs Ruby with ffi and minitest.
test-cuda-ruby: cuda
	$(ON_GPU) TORCHC_LIBRARY=$(CUDA_BUILD)/lib ruby -w -I bindings/ruby/lib tests/ruby/on_gpu.rb

# These need a CUDA LibTorch but no GPU.
stand-in: cuda
	$(ON_GPU) cmake --build $(CUDA_BUILD) --target stand-in

test-cuda-host: stand-in
	$(ON_GPU) $(STAND_IN) python3 -B -m pytest -q tests/cuda/on_host_*.py $(TESTS)

bench-cuda-host: stand-in
	$(ON_GPU) cmake --build $(CUDA_BUILD) --parallel $(JOBS) --target bench-torchc bench-cpp
	$(ON_GPU) $(STAND_IN) python3 bench/run.py --peers torchc,cpp --launches 3 'cuda-call-*' cuda-mlp-large
