#pragma once

#include <torch/library.h>

namespace torchc::tuning {

// Sends float32 products to LibTorch's own oneDNN. The choice depends on the shapes alone, so
// results repeat.
void replace_products(torch::Library& cpu_kernels);

// LibTorch's own oneDNN primitive. It takes dense float32 tensors, and records no gradient.
at::Tensor onednn_linear(const at::Tensor& input, const at::Tensor& weight,
                         const std::optional<at::Tensor>& bias,
                         std::string_view activation = "none", std::string_view algorithm = "");

}  // namespace torchc::tuning
