#include "tuning/avx512/softmax.h"

#include "tuning/avx512/exponential.h"

namespace torchc::tuning::avx512 {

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
  return total(sum);
}

void softmax_gradient(float* gradient, const float* probabilities, int64_t count, float shift) {
  for (int64_t at = 0; at < count; at += kLanes) {
    store(gradient + at, (load(gradient + at) - shift) * load(probabilities + at));
  }
}

}  // namespace torchc::tuning::avx512
