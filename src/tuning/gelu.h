#pragma once

#include <torch/library.h>

namespace torchc::tuning {

// LibTorch's float32 GELU sets oneDNN up in every call, and its tanh form is five times as slow.
void replace_gelu(torch::Library& cpu_kernels);

}  // namespace torchc::tuning
