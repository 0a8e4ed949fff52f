#pragma once

#include <cstdint>

namespace torchc::tuning {

// Takes CPU tensor storage from mimalloc, which reuses large blocks where glibc maps and faults
// them anew. The process's malloc is not touched.
void install_allocator();

int64_t allocated_bytes();

}  // namespace torchc::tuning
