#pragma once

#include <torch/library.h>

namespace torchc::tuning {

// Float32 max pooling and upsampling, where there is a faster way. Results have the
// strides that LibTorch's own would have.
void replace_image_kernels(torch::Library& cpu_kernels);

}  // namespace torchc::tuning
