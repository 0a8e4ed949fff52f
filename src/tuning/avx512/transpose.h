#pragma once

#include <cstdint>

namespace torchc::tuning::avx512 {

// to[column * to_step + row] = from[row * from_step + column]
void transpose(const float* from, int64_t from_step, float* to, int64_t to_step, int64_t rows,
               int64_t columns);

}  // namespace torchc::tuning::avx512
