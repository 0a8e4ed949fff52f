// Threads insert, use, move and release the same handles, for ThreadSanitizer to watch.
#include <array>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

#include "scopes.h"

using namespace torchc::capi;

namespace {

constexpr int kThreads = 4;
constexpr int kSteps = 200'000;

std::array<std::atomic<uint64_t>, 8> shared_ids;
std::atomic<int64_t> payloads = 0;
std::atomic<int64_t> uses = 0;

// Its fields are not atomic, so a use that the table does not order is reported.
struct Counted {
  Counted() { payloads.fetch_add(1, std::memory_order_relaxed); }
  ~Counted() {
    alive = 0;
    payloads.fetch_sub(1, std::memory_order_relaxed);
  }

  int alive = 1;
  int sole_uses = 0;
};

void use(uint64_t id, Pin::Sharing sharing) {
  const Pin pin(id, sharing);
  if (!pin) return;
  auto* counted = static_cast<Counted*>(pin->payload.object.get());
  uses.fetch_add(counted->alive, std::memory_order_relaxed);
  if (sharing == Pin::Sharing::Alone) ++counted->sole_uses;
}

void race(unsigned seed) {
  std::minstd_rand random(seed);
  Scopes scopes;
  scopes.open();
  scopes.open();
  for (int step = 0; step < kSteps; ++step) {
    std::atomic<uint64_t>& place = shared_ids[random() % shared_ids.size()];
    const uint64_t id = place.load(std::memory_order_relaxed);
    switch (random() % 8) {
      case 0:
      case 1:
        place.store(scopes.own(HandleKind::Object, {.object = std::make_shared<Counted>()}),
                    std::memory_order_relaxed);
        break;
      case 2: handles::release(id); break;
      case 3: scopes.keep(id); break;
      case 4:
        scopes.close();
        scopes.open();
        break;
      case 5: use(id, Pin::Sharing::Alone); break;
      default: use(id, Pin::Sharing::Shared);
    }
  }
}

}  // namespace

int main() {
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= kThreads; ++seed) threads.emplace_back(race, seed);
  }
  std::printf("handle table: %ld uses, %ld handles and %ld payloads left\n", uses.load(),
              handles::live_count(), payloads.load());
  return uses > 0 && handles::live_count() == 0 && payloads == 0 ? 0 : 1;
}
