// What Python's tensors have beyond the operators.
#pragma once

#include <ATen/ScalarOps.h>
#include <ATen/core/Tensor.h>

#include "runtime/options.h"
#include "runtime/value.h"

namespace torchc::tensor {

inline at::IntArrayRef shape(const at::Tensor& self) {
  if (self.is_nested())
    fail(ErrorKind::Value, "a nested tensor has no one shape; unbind or pad it");
  return self.sizes();
}

inline at::Tensor from_number(const at::Scalar& number) {
  at::Tensor tensor = c10::scalar_to_tensor(number);
  tensor.unsafeGetTensorImpl()->set_wrapped_number(true);
  return tensor;
}

// Python's `torch.tensor(data)`.
at::Tensor from_value(const Value& data, const std::optional<Options>& options);

// Python's `tolist`.
Value to_value(const at::Tensor& self);

}  // namespace torchc::tensor
