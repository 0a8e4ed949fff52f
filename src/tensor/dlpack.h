#pragma once

#include <ATen/core/Tensor.h>

struct DLManagedTensorVersioned;

namespace torchc::tensor {

DLManagedTensorVersioned* to_dlpack(const at::Tensor& tensor);
// The tensor holds `owner` for as long as it uses the memory.
at::Tensor from_dlpack(const DLManagedTensorVersioned& managed, const std::shared_ptr<void>& owner);
// Calls the deleter of a DLManagedTensorVersioned, which may be null.
void delete_dlpack(void* managed);

}  // namespace torchc::tensor
