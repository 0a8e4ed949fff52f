#pragma once

#include <torch/library.h>

namespace torchc::tuning {

// LibTorch's float32 attention takes its products from the BLAS. This takes them from oneDNN.
void replace_attention(torch::Library& cpu_kernels);

}  // namespace torchc::tuning
