// What every call writes is kept in stripes, one for each thread. An atomic write costs as much as
// twenty plain ones, even with no other thread near.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace torchc {

inline constexpr size_t kCacheLine = 64;

class Stripe {
 public:
  static constexpr size_t kCount = 64;

  // This thread's. It goes back when the thread ends.
  static Stripe own() noexcept {
    return Stripe(number_plus_one > 0 ? number_plus_one - 1 : take());
  }
  // No thread has had a stripe from this number on.
  static size_t used() noexcept;
  // In a forked child, where the other threads are gone.
  static void take_back_others() noexcept;

  [[nodiscard]] size_t number() const { return number_; }
  // Threads that find none free share the first.
  [[nodiscard]] bool is_shared() const { return number_ == 0; }

 private:
  explicit Stripe(size_t number) : number_(number) {}

  static size_t take() noexcept;
  static void give_back(void* unused) noexcept;

  static inline constinit thread_local size_t number_plus_one = 0;
  size_t number_;
};

template <class Item>
class Striped {
 public:
  struct alignas(kCacheLine) Padded : Item {};

  Item& operator[](Stripe stripe) { return items_[stripe.number()]; }
  std::span<Padded> used() { return {items_.data(), Stripe::used()}; }

 private:
  std::array<Padded, Stripe::kCount> items_{};
};

// A sum that threads add to without waiting for each other.
class Tally {
 public:
  // Gives the stripe's share from before.
  int64_t add(int64_t amount, Stripe stripe) noexcept {
    if (stripe.is_shared()) return add_in_order(amount, stripe);
    const int64_t before = shares_[stripe].load(std::memory_order_relaxed);
    shares_[stripe].store(before + amount, std::memory_order_release);
    return before;
  }

  // Slower, but all threads see it before this one reads anything else.
  int64_t add_in_order(int64_t amount, Stripe stripe) noexcept {
    return shares_[stripe].fetch_add(amount);
  }

  int64_t total() noexcept {
    int64_t sum = 0;
    for (const auto& share : shares_.used()) sum += share.load();
    return sum;
  }

  void clear() noexcept {
    for (auto& share : shares_.used()) share.store(0);
  }

 private:
  Striped<std::atomic<int64_t>> shares_;
};

}  // namespace torchc
