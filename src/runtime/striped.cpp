#include "runtime/striped.h"

#include <pthread.h>

#include <bit>

namespace torchc {
namespace {

constexpr uint64_t kShared = 1;

// One bit for each stripe.
std::atomic<uint64_t> taken = kShared;
std::atomic<uint64_t> ever_taken = kShared;

uint64_t bit(size_t number) { return uint64_t{1} << number; }

}  // namespace

size_t Stripe::used() noexcept { return std::bit_width(ever_taken.load()); }

size_t Stripe::take() noexcept {
  // Unlike a thread_local's, a key's destructor also runs for a thread that is already ending.
  static pthread_key_t key;
  static const bool kHasKey = pthread_key_create(&key, give_back) == 0;
  number_plus_one = 1;
  if (!kHasKey || pthread_setspecific(key, &key) != 0) return 0;
  for (uint64_t bits = taken.load(); bits != UINT64_MAX;) {
    const size_t number = std::countr_one(bits);
    if (!taken.compare_exchange_weak(bits, bits | bit(number))) continue;
    ever_taken |= bit(number);
    number_plus_one = number + 1;
    break;
  }
  return number_plus_one - 1;
}

void Stripe::give_back(void* /*unused*/) noexcept {
  const Stripe stripe = own();
  number_plus_one = 1;
  if (!stripe.is_shared()) taken &= ~bit(stripe.number());
}

void Stripe::take_back_others() noexcept { taken = kShared | bit(own().number()); }

}  // namespace torchc
