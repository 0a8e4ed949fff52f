#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace torchc {

inline constexpr size_t kCacheLine = 64;
inline constexpr size_t kStripes = 16;

inline size_t own_stripe() {
  static std::atomic<size_t> threads = 0;
  thread_local size_t number = 0;
  if (number == 0) number = threads.fetch_add(1, std::memory_order_relaxed) + 1;
  return number % kStripes;
}

// Copies of something that every call writes, so that threads seldom share its cache line.
template <class Item>
class Striped {
 public:
  struct alignas(kCacheLine) Stripe : Item {};

  Item& own() { return stripes_[own_stripe()]; }
  auto begin() { return stripes_.begin(); }
  auto end() { return stripes_.end(); }

 private:
  std::array<Stripe, kStripes> stripes_{};
};

}  // namespace torchc
