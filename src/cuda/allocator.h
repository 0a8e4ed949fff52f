#pragma once

namespace torchc::cuda {

// LibTorch's CUDA allocator takes a third of the host's time in a small call. This puts KeptBlocks
// in front of it. It does nothing in a build without the CUDA toolkit, and never starts CUDA.
void install_allocator();

}  // namespace torchc::cuda
