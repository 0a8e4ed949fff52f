// What a file may hold. docs/files.md states each of these.
#pragma once

#include <cstdint>

namespace torchc::io {

inline constexpr uint64_t kMaxJsonBytes = 100'000'000;  // as the safetensors format has it
inline constexpr uint64_t kMaxObjects = 10'000'000;     // in one pickle or JSON text
inline constexpr uint64_t kMaxDimensions = 64;

// An archive may inflate to this many times its size, plus an allowance. Pickles and JSON take far
// more memory once parsed than tensor data does, so their allowance is smaller.
inline constexpr uint64_t kMaxInflation = 100;
inline constexpr uint64_t kDataAllowance = 1 << 30;
inline constexpr uint64_t kTextAllowance = 1 << 20;

}  // namespace torchc::io
