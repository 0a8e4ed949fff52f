// A tensor's version counts the writes to it and to its views, but not those through `.data`.
#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::untracked {

// Call when a tensor with a version of its own comes to share this one's memory.
void note(const at::Tensor& tensor);

// Whether the tensor's memory can change without its version doing so.
bool may_change(const at::Tensor& tensor);

}  // namespace torchc::untracked
