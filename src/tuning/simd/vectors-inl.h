// Walks along a row, a vector at a time.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<hn::ScalableTag<float>>;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector all(float number) { return hn::Set(kFloats, number); }

struct Whole {
  HWY_INLINE Vector load(const float* from) const { return hn::LoadU(kFloats, from); }
  HWY_INLINE void store(Vector vector, float* to) const { hn::StoreU(vector, kFloats, to); }
  HWY_INLINE Vector padded(Vector vector, float /*padding*/) const { return vector; }
};

// The first lanes of a vector. The others load as zero.
struct Part {
  HWY_INLINE Vector load(const float* from) const { return hn::LoadN(kFloats, from, count); }
  HWY_INLINE void store(Vector vector, float* to) const { hn::StoreN(vector, kFloats, to, count); }
  HWY_INLINE Vector padded(Vector vector, float padding) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), vector, all(padding));
  }

  int64_t count;
};

template <class Visit>
HWY_INLINE void for_each_vector(int64_t count, const Visit& visit) {
  int64_t at = 0;
  for (; at + kLanes <= count; at += kLanes) visit(at, Whole());
  if (at < count) visit(at, Part{count - at});
}

class FiniteCheck {
 public:
  HWY_INLINE FiniteCheck() : zero_or_nan_(all(0)) {}

  HWY_INLINE void add(Vector vector) {
    zero_or_nan_ = hn::Or(zero_or_nan_, hn::Sub(vector, vector));
  }

  [[nodiscard]] HWY_INLINE bool holds() const {
    return hn::AllFalse(kFloats, hn::IsNaN(zero_or_nan_));
  }

 private:
  Vector zero_or_nan_;
};
