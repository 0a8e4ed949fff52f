// The steps of attention's softmax, on one row. Each count is a multiple of 16.
#pragma once

#include <cstdint>

namespace torchc::tuning::avx512 {

// NaN is passed over.
float largest(const float* row, int64_t count);

// Replaces each number with exp(number - shift), and gives their sum.
float exponentiate(float* row, int64_t count, float shift);

// gradient = (gradient - shift) * probabilities
void softmax_gradient(float* gradient, const float* probabilities, int64_t count, float shift);

}  // namespace torchc::tuning::avx512
