// GELU and softmax. Highway's exponentials go on into the denormals.

// Each form of GELU gives the share that x loses if it is positive, or keeps if it is negative.
// That takes two steps, which run as two loops: as one, they mostly wait for each other.
struct ByErf {
  static HWY_INLINE Vector exponent(Vector size) {
    // The minimax fit to log2 of the normal distribution's tail, from the highest power down.
    constexpr float kFit[] = {-1.6395538e-06F,  2.58670031e-05F, -0.000126312418F,
                              -0.000269612212F, 0.0072187381F,   -0.0525891685F,
                              -0.459183105F,    -1.15110737F,    -1};
    Vector sum = all(kFit[0]);
#pragma GCC unroll 8
    for (int place = 1; place < 9; ++place) sum = hn::MulAdd(sum, size, all(kFit[place]));
    return sum;
  }

  static HWY_INLINE Vector tail(Vector exponent) { return hn::Exp2(kFloats, exponent); }
};

// (1 + tanh(y)) / 2 is the logistic function of 2y.
struct ByTanh {
  static HWY_INLINE Vector exponent(Vector size) {
    constexpr float kRootOfEightOverPi = 1.5957691216F;
    return hn::Mul(hn::Mul(all(-kRootOfEightOverPi), size),
                   hn::MulAdd(hn::Mul(size, size), all(0.044715F), all(1)));
  }

  static HWY_INLINE Vector tail(Vector exponent) {
    const Vector odds = hn::Exp(kFloats, exponent);
    return hn::Div(odds, hn::Add(odds, all(1)));
  }
};

template <class Form>
HWY_FLATTEN bool gelu_by(const float* from, float* to, int64_t count) {
  constexpr int64_t kBatch = 512;
  FiniteCheck finite;
  for (; count > 0; count -= kBatch, from += kBatch, to += kBatch) {
    for_each_vector(std::min(count, kBatch), [&](int64_t at, auto lanes) HWY_ATTR {
      lanes.store(Form::exponent(hn::Abs(lanes.load(from + at))), to + at);
    });
    for_each_vector(std::min(count, kBatch), [&](int64_t at, auto lanes) HWY_ATTR {
      const Vector x = lanes.load(from + at);
      const Vector tail = Form::tail(lanes.load(to + at));
      finite.add(x);
      lanes.store(hn::Mul(x, hn::IfNegativeThenElse(x, tail, hn::Sub(all(1), tail))), to + at);
    });
  }
  return finite.holds();
}

bool gelu(const float* from, float* to, int64_t count, bool by_tanh) {
  return by_tanh ? gelu_by<ByTanh>(from, to, count) : gelu_by<ByErf>(from, to, count);
}

HWY_FLATTEN float scale_scores(float* row, int64_t count, float scale, const float* mask,
                               float addend) {
  constexpr float kLeast = -std::numeric_limits<float>::infinity();
  Vector most = all(kLeast);
  for_each_vector(count, [&](int64_t at, auto lanes) HWY_ATTR {
    const Vector score = hn::MulAdd(lanes.load(row + at), all(scale),
                                    mask != nullptr ? lanes.load(mask + at) : all(addend));
    lanes.store(score, row + at);
    most = hn::Max(most, lanes.padded(score, kLeast));
  });
  return hn::ReduceMax(kFloats, most);
}

HWY_FLATTEN float exponentiate(float* row, int64_t count, float shift) {
  constexpr float kLargest = 88;
  Vector sum = all(0);
  for_each_vector(count, [&](int64_t at, auto lanes) HWY_ATTR {
    const Vector x = hn::Sub(lanes.load(row + at), all(shift));
    // Highway would make NaN zero.
    const Vector power =
        hn::IfThenElse(hn::Le(x, all(kLargest)), hn::Exp(kFloats, x), hn::NaN(kFloats));
    lanes.store(power, row + at);
    sum = hn::Add(sum, lanes.padded(power, 0));
  });
  return hn::ReduceSum(kFloats, sum);
}

HWY_FLATTEN void softmax_gradient(float* gradient, const float* probabilities, int64_t count,
                                  float shift) {
  for_each_vector(count, [&](int64_t at, auto lanes) HWY_ATTR {
    const Vector apart = hn::Sub(lanes.load(gradient + at), all(shift));
    lanes.store(hn::Mul(apart, lanes.load(probabilities + at)), gradient + at);
  });
}
