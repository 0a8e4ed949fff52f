#pragma once

#include <c10/core/CachingDeviceAllocator.h>

namespace torchc::cuda {

// LibTorch's CUDA allocator takes a third of the host's time in a small call. This puts KeptBlocks
// in front of it. It does nothing in a build without the CUDA toolkit, and never starts CUDA.
void install_allocator();

// For a caller that reads statistics so often that no block would stay kept.
struct Accounts {
  c10::DeviceAllocator* allocator;
  size_t kept_bytes;  // which it counts as allocated
};
Accounts accounts_behind(c10::DeviceAllocator* allocator);

}  // namespace torchc::cuda
