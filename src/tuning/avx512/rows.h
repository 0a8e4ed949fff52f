// The work of the light layers, on one row.
#pragma once

#include <cstdint>

namespace torchc::tuning::avx512 {

struct Moments {
  float mean;
  float variance;
};

Moments moments(const float* row, int64_t count);

// to = (from - mean) * scale * weight + bias
void normalize(const float* from, float* to, int64_t count, float mean, float scale,
               const float* weight, const float* bias);

void copy(const float* from, float* to, int64_t count);

// to = from * scale + shift
void rescale(const float* from, float* to, int64_t count, float scale, float shift);

}  // namespace torchc::tuning::avx512
