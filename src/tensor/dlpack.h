#pragma once

#include <ATen/core/Tensor.h>

struct DLManagedTensorVersioned;

namespace torchc::tensor {

DLManagedTensorVersioned* to_dlpack(const at::Tensor& tensor);
// Takes `managed` over only if it succeeds.
at::Tensor from_dlpack(DLManagedTensorVersioned& managed);

}  // namespace torchc::tensor
