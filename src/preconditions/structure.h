// A sparse or nested tensor keeps its indices or sizes in ordinary tensors. Any alias can write
// those at any time, and the kernels trust them. So they are checked each time that they are used.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

namespace torchc::preconditions {

// Fails if a kernel that follows the tensor's indices or sizes would leave its memory.
void require_sound_structure(const at::Tensor& tensor);

// For a sound COO tensor: whether its indices are in order, and none is repeated.
bool has_coalesced_indices(const at::Tensor& coo);

// Puts these checks in front of the operator's CPU kernels for such tensors, if it has any.
void guard_structures(const c10::OperatorHandle& handle);

}  // namespace torchc::preconditions
