// This folder is compiled for AVX-512, so it includes nothing whose inline code others could share.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#include "tuning/avx512/range.h"

namespace torchc::tuning::avx512 {

using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

// The lanes past `count` are zero.
[[gnu::always_inline]] inline Vector load(const float* from, int64_t count = kLanes) {
#ifdef __AVX512F__
  if (count != kLanes) return _mm512_maskz_loadu_ps((1 << count) - 1, from);
#endif
  Vector vector{};
  std::memcpy(&vector, from, count * sizeof(float));
  return vector;
}

[[gnu::always_inline]] inline void store(float* to, Vector vector, int64_t count = kLanes) {
#ifdef __AVX512F__
  if (count != kLanes) return _mm512_mask_storeu_ps(to, (1 << count) - 1, vector);
#endif
  std::memcpy(to, &vector, count * sizeof(float));
}

using Bits = uint32_t __attribute__((vector_size(sizeof(Vector))));

[[gnu::always_inline]] inline Vector magnitude(Vector x) {
  return __builtin_bit_cast(Vector, __builtin_bit_cast(Bits, x) & 0x7FFFFFFF);
}

// Interleaving the upper rows with the lower ones four times transposes a square.
[[gnu::always_inline]] inline void transpose(Vector (&rows)[kLanes]) {
#pragma GCC unroll 4
  for (int pass = 0; pass < 4; ++pass) {
    Vector mixed[kLanes];
#pragma GCC unroll 8
    for (int64_t row = 0; row < kLanes / 2; ++row) {
      const Vector upper = rows[row];
      const Vector lower = rows[row + kLanes / 2];
      mixed[2 * row] = __builtin_shufflevector(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5,
                                               21, 6, 22, 7, 23);
      mixed[2 * row + 1] = __builtin_shufflevector(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12,
                                                   28, 13, 29, 14, 30, 15, 31);
    }
#pragma GCC unroll 16
    for (int row = 0; row < kLanes; ++row) rows[row] = mixed[row];
  }
}

template <class Combine>
[[gnu::always_inline]] inline float reduced(Vector all, const Combine& combine) {
  all = combine(
      all, __builtin_shufflevector(all, all, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7));
  all = combine(
      all, __builtin_shufflevector(all, all, 4, 5, 6, 7, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15));
  all = combine(
      all, __builtin_shufflevector(all, all, 2, 3, 0, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  return combine(all, Vector{} + all[1])[0];
}

[[gnu::always_inline]] inline float total(Vector all) {
  return reduced(all, [](Vector first, Vector second) { return first + second; });
}

class FiniteCheck {
 public:
  void add(Vector vector) { zero_or_nan_ += vector * 0.0F; }

  [[nodiscard]] bool holds() const {
    bool all = true;
    for (int lane = 0; lane < kLanes; ++lane) all = all && zero_or_nan_[lane] == 0;
    return all;
  }

 private:
  Vector zero_or_nan_{};
};

}  // namespace torchc::tuning::avx512
