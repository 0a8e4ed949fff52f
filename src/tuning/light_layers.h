#pragma once

#include <torch/library.h>

namespace torchc::tuning {

// Float32 layer norm, batch norm at inference, and embeddings: layers so light that much of their
// time in LibTorch is its set-up.
void replace_light_layers(torch::Library& cpu_kernels);

}  // namespace torchc::tuning
