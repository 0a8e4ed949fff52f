#pragma once

#include <torch/library.h>

namespace torchc::tuning {

// Sends float32 products to LibTorch's own oneDNN. The choice depends on the shapes alone, so
// results repeat.
void replace_products(torch::Library& cpu_kernels);

}  // namespace torchc::tuning
