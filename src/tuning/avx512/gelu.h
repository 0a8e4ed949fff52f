#pragma once

#include <cstdint>

namespace torchc::tuning::avx512 {

// Returns whether every result is finite.
bool gelu(const float* from, float* to, int64_t count, bool by_tanh);

}  // namespace torchc::tuning::avx512
