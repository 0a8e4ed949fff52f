// Float32 products straight on oneDNN's micro-kernel, with none of its primitives' set-up.
#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::tuning {

// Whether these sizes need only a few of the micro-kernels. Both are matrices, or batches of them,
// that fit each other.
bool has_regular_blocks(const at::Tensor& left, const at::Tensor& right);

// `bias` is one contiguous row, or undefined.
at::Tensor block_product(const at::Tensor& left, const at::Tensor& right, const at::Tensor& bias);

}  // namespace torchc::tuning
