// Work on tensors so small that dispatching it costs more than doing it.
#pragma once

#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace torchc::tuning {

void replace_fill(torch::Library& cpu_kernels);

// The operators of these names, for tensors of any size.
at::Tensor add(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha);
at::Tensor sub(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha);
at::Tensor mul(const at::Tensor& self, const at::Tensor& other);
at::Tensor div(const at::Tensor& self, const at::Tensor& other);

// Null unless the tensor is a plain one on the CPU, with one element.
const void* sole_element(const at::Tensor& tensor) noexcept;

}  // namespace torchc::tuning
