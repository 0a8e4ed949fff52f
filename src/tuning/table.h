// The one place that chooses between our kernels and LibTorch's.
#pragma once

#include <torch/library.h>

#include <set>

namespace torchc::tuning {

void install_kernels(torch::Library& cpu_kernels);

// The names of the kernels that are on.
std::set<std::string_view> kernels_in_use();

// Whether our float32 products have vectors twice as wide as the BLAS uses.
bool doubles_speed_of_products();

// For a float32 convolution's result, which it may write: relu(image * scale + shift + residual).
// The scale and the shift are for each channel, and come together. Undefined parts are left out.
at::Tensor finish_convolution(const at::Tensor& image, const at::Tensor& scale,
                              const at::Tensor& shift, const at::Tensor& residual, bool rectifies);

}  // namespace torchc::tuning
