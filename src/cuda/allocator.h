#pragma once

#include <cstdint>
#include <optional>

namespace torchc::cuda {

// LibTorch's CUDA allocator takes about half a microsecond of every call. This puts KeptBlocks
// in front of it. It does nothing in a build without the CUDA toolkit, and never starts CUDA.
void install_allocator();

// What live tensors asked for, on all devices. Unlike statistics, it leaves the kept blocks alone.
// Absent if the allocator is not installed. CUDA must have started.
std::optional<int64_t> requested_bytes();

}  // namespace torchc::cuda
