#pragma once

namespace torchc::tuning {

// Sends large float32 products to LibTorch's own oneDNN on processors where it beats the BLAS.
// The choice depends on the processor and the shapes alone, so results repeat.
void install_matmul();

// Whether this processor is one of those.
bool processor_prefers_onednn();

}  // namespace torchc::tuning
