#pragma once

#include "tuning/avx512/vector.h"

namespace torchc::tuning::avx512 {

inline constexpr float kLog2OfE = 1.44269504F;

// The coefficients start with the highest power's.
template <int Count>
[[gnu::always_inline]] inline Vector polynomial(Vector x, const float (&coefficients)[Count]) {
  Vector sum = Vector{} + coefficients[0];
#pragma GCC unroll 16
  for (int place = 1; place < Count; ++place) sum = sum * x + coefficients[place];
  return sum;
}

// For x of at most 128. What would be denormal is zero.
[[gnu::always_inline]] inline Vector power_of_two(Vector x) {
  constexpr float kBias = 127;
  // Adding this rounds to a whole number, whose low bits are then a float's exponent.
  constexpr float kRounder = 0x1.8p23F + kBias;
  // The minimax fit to 2^x from -0.5 to 0.5, with a relative error of 1e-7.
  constexpr float kFit[] = {0.00132647461F, 0.0096715204F, 0.0555073377F,
                            0.24022242F,    0.693146978F,  1};
  x = x < -kBias ? Vector{} - kBias : x;
  const Vector rounded = x + kRounder;
  return polynomial(x - (rounded - kRounder), kFit) *
         __builtin_bit_cast(Vector, __builtin_bit_cast(Bits, rounded) << 23);
}

[[gnu::always_inline]] inline Vector exponential(Vector x) {
  constexpr float kToInfinity = 128;
  x *= kLog2OfE;
  return power_of_two(x > kToInfinity ? Vector{} + kToInfinity : x);
}

}  // namespace torchc::tuning::avx512
