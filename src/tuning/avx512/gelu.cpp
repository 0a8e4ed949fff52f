#include "tuning/avx512/gelu.h"

#include "tuning/avx512/exponential.h"

namespace torchc::tuning::avx512 {
namespace {

// Each form has two halves, which run as two loops: as one, its steps mostly wait for each other.
struct ByErf {
  static Vector exponent(Vector x) {
    // The minimax fit to log2 of the normal distribution's tail, which moves a result by 3e-8 at
    // most.
    constexpr float kFit[] = {-1.6395538e-06F,  2.58670031e-05F, -0.000126312418F,
                              -0.000269612212F, 0.0072187381F,   -0.0525891685F,
                              -0.459183105F,    -1.15110737F,    -1};
    return polynomial(magnitude(x), kFit);
  }

  static Vector result(Vector x, Vector exponent) {
    const Vector tail = power_of_two(exponent);
    return x * (x < 0 ? tail : 1 - tail);
  }
};

// (1 + tanh(y)) / 2 is the logistic function of 2y.
struct ByTanh {
  static Vector exponent(Vector x) {
    constexpr float kRootOfEightOverPi = 1.5957691216F;
    return -kRootOfEightOverPi * x * (1 + 0.044715F * x * x);
  }

  static Vector result(Vector x, Vector exponent) { return x / (1 + exponential(exponent)); }
};

template <class Form>
[[gnu::flatten]] bool map(const float* from, float* to, int64_t count) {
  constexpr int64_t kBatch = 32;
  FiniteCheck finite;
  const auto run = [&](int64_t vectors, int64_t lanes) {
    Vector exponents[kBatch];
    for (int64_t at = 0; at < vectors; ++at)
      exponents[at] = Form::exponent(load(from + at * kLanes, lanes));
    for (int64_t at = 0; at < vectors; ++at, from += lanes, to += lanes) {
      const Vector result = Form::result(load(from, lanes), exponents[at]);
      finite.add(result);
      store(to, result, lanes);
    }
  };
  for (int64_t left = count / kLanes; left > 0; left -= kBatch)
    run(left < kBatch ? left : kBatch, kLanes);
  if (count % kLanes > 0) run(1, count % kLanes);
  return finite.holds();
}

}  // namespace

bool gelu(const float* from, float* to, int64_t count, bool by_tanh) {
  return by_tanh ? map<ByTanh>(from, to, count) : map<ByErf>(from, to, count);
}

}  // namespace torchc::tuning::avx512
