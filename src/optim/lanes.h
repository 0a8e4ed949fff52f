#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>

namespace torchc::optim {

// One register of numbers, with the methods that optim/rules.h uses. Each is inlined into a
// function that is compiled for the processor in hand.
template <class Real, size_t kBytes>
class Lanes {
 public:
  static constexpr size_t kCount = kBytes / sizeof(Real);

  [[gnu::always_inline]] void load(const Real* from, size_t count) {
    std::memcpy(&lanes_, from, count * sizeof(Real));
    // The processor's own prefetcher stops at the end of each page.
    constexpr size_t kAhead = 1024 / sizeof(Real);
    __builtin_prefetch(from + kAhead);
  }
  [[gnu::always_inline]] void store(Real* to, size_t count) const {
    std::memcpy(to, &lanes_, count * sizeof(Real));
  }

// NOLINTBEGIN(bugprone-macro-parentheses): `signature` is a declaration.
#define TORCHC_IN_PLACE(signature, expression) \
  [[gnu::always_inline]] Lanes& signature {    \
    lanes_ = (expression);                     \
    return *this;                              \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  TORCHC_IN_PLACE(copy_(const Lanes& other), other.lanes_)
  TORCHC_IN_PLACE(add_(double term), lanes_ + Real(term))
  TORCHC_IN_PLACE(add_(const Lanes& other, double scale), lanes_ + Real(scale) * other.lanes_)
  TORCHC_IN_PLACE(mul_(double factor), Real(factor) * lanes_)
  TORCHC_IN_PLACE(mul_(const Lanes& other), other.lanes_* lanes_)
  // A division costs several multiplications, and CUDA's kernels do the same.
  TORCHC_IN_PLACE(div_(double divisor), Real(1 / divisor) * lanes_)
  TORCHC_IN_PLACE(div_(const Lanes& other), lanes_ / other.lanes_)
  TORCHC_IN_PLACE(addcmul_(const Lanes& first, const Lanes& second, double scale),
                  lanes_ + Real(scale) * first.lanes_ * second.lanes_)
  TORCHC_IN_PLACE(addcdiv_(const Lanes& first, const Lanes& second, double scale),
                  lanes_ + Real(scale) * first.lanes_ / second.lanes_)
  // From the nearer end, so that a weight of 1 is exact.
  TORCHC_IN_PLACE(lerp_(const Lanes& end, double weight),
                  (weight < 0.5 ? lanes_ : end.lanes_) +
                      Real(weight < 0.5 ? weight : weight - 1) * (end.lanes_ - lanes_))
  // NaN wins, as in PyTorch.
  TORCHC_IN_PLACE(maximum_(const Lanes& other),
                  lanes_ >= other.lanes_
                      ? lanes_
                      : (lanes_ < other.lanes_ ? other.lanes_ : lanes_ + other.lanes_))
#undef TORCHC_IN_PLACE

  [[gnu::always_inline]] Lanes& clamp_(double least, double most) {
    lanes_ = lanes_ < Real(least) ? Vector{} + Real(least) : lanes_;
    lanes_ = lanes_ > Real(most) ? Vector{} + Real(most) : lanes_;
    return *this;
  }
  [[gnu::always_inline]] Lanes& sqrt_() {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kCount; ++lane) lanes_[lane] = std::sqrt(lanes_[lane]);
    return *this;
  }

  [[gnu::always_inline]] Lanes clone() const { return *this; }
  [[gnu::always_inline]] Lanes neg() const { return clone().mul_(-1); }
  [[gnu::always_inline]] Lanes abs() const { return neg().maximum_(*this); }
  [[gnu::always_inline]] Lanes sqrt() const { return clone().sqrt_(); }
  [[gnu::always_inline]] Lanes add(double term) const { return clone().add_(term); }
  [[gnu::always_inline]] Lanes add(const Lanes& other, double scale) const {
    return clone().add_(other, scale);
  }
  [[gnu::always_inline]] Lanes by_sign(double negative, double zero, double positive) const {
    Lanes chosen;
    chosen.lanes_ = lanes_ < 0 ? Vector{} + Real(negative) : Vector{} + Real(zero);
    chosen.lanes_ = lanes_ > 0 ? Vector{} + Real(positive) : chosen.lanes_;
    return chosen;
  }

 private:
  typedef Real Vector __attribute__((vector_size(kBytes)));

  Vector lanes_{};
};

}  // namespace torchc::optim
