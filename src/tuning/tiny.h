// Work on tensors so small that dispatching it costs more than doing it.
#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::tuning {

enum class Arithmetic : uint8_t { Add, Sub, Mul, Div };

// What the operator gives; undefined if the tensors are not tiny, or not on the CPU.
at::Tensor tiny_arithmetic(Arithmetic kind, const at::Tensor& self, const at::Tensor& other);

// Whether operators do no more to this tensor than their CPU kernels do: no gradient is recorded,
// and nothing watches.
bool can_skip_dispatcher(const at::Tensor& tensor);

// The operators of these names, for tensors of any size.
at::Tensor add(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha);
at::Tensor sub(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha);
at::Tensor mul(const at::Tensor& self, const at::Tensor& other);
at::Tensor div(const at::Tensor& self, const at::Tensor& other);

// Null unless the tensor is a plain one on the CPU, with one element.
const void* sole_element(const at::Tensor& tensor) noexcept;

}  // namespace torchc::tuning
