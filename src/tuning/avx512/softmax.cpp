#include "tuning/avx512/softmax.h"

#include "tuning/avx512/exponential.h"

namespace torchc::tuning::avx512 {
namespace {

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

}  // namespace

float largest(const float* row, int64_t count) {
  const auto larger = [](Vector most, Vector next) { return next > most ? next : most; };
  Vector most = Vector{} - __builtin_inff();
  for (int64_t at = 0; at < count; at += kLanes) most = larger(most, load(row + at));
  return reduced(most, larger);
}

float exponentiate(float* row, int64_t count, float shift) {
  Vector sum{};
  for (int64_t at = 0; at < count; at += kLanes) {
    const Vector result = exponential(load(row + at) - shift);
    store(row + at, result);
    sum += result;
  }
  return reduced(sum, [](Vector first, Vector second) { return first + second; });
}

void softmax_gradient(float* gradient, const float* probabilities, int64_t count, float shift) {
  for (int64_t at = 0; at < count; at += kLanes) {
    store(gradient + at, (load(gradient + at) - shift) * load(probabilities + at));
  }
}

}  // namespace torchc::tuning::avx512
