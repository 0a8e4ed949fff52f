// LibTorch's kernel for a whole encoder layer, for inference.
#pragma once

#include "nn/layer.h"

namespace torchc::nn {

// Whether Python would give this input to the kernel, were there no hooks.
bool suits_fused_kernel(Module& layer, const Tensor& input);
// Whether the layer and its parts are all built in, so that the kernel leaves nothing out.
bool is_all_builtin(const Module& layer);

// The input may be a nested tensor.
Tensor run_fused(const Module& layer, const Tensor& input);

}  // namespace torchc::nn
