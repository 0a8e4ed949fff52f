// The one switch between torchc's tuned paths and LibTorch's stock ones.
#pragma once

#include <atomic>

namespace torchc::tuning {

// Installs the allocator and the kernels. They start off if TORCHC_STOCK_KERNELS=1.
void install();

extern std::atomic<bool> switched_on;

inline bool enabled() { return switched_on.load(std::memory_order_relaxed); }
inline void set_enabled(bool enabled) { switched_on = enabled; }

}  // namespace torchc::tuning
