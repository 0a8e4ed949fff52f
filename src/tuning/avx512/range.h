#pragma once

#include <cstdint>

namespace torchc::tuning::avx512 {

// The floats in one register.
inline constexpr int64_t kLanes = 16;

struct Range {
  int64_t first;
  int64_t count;
};

}  // namespace torchc::tuning::avx512
