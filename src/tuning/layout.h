// Copies between layouts. These are for processors where processor_prefers_onednn().
#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::tuning {

// As Tensor::contiguous, for float32 tensors on the CPU, and faster where the copy is a transpose.
at::Tensor laid_out(const at::Tensor& tensor,
                    at::MemoryFormat format = at::MemoryFormat::Contiguous);

}  // namespace torchc::tuning
