#include "handle_table.h"

#include <algorithm>
#include <array>

#include "runtime/error.h"
#include "runtime/gate.h"
#include "runtime/striped.h"

namespace torchc::capi {
namespace {

using handles::kGenerationBits;
using handles::kIndexBits;

// A slot's state has the id's generation and kind in the same place. The index's bits hold the
// live flag and the count of pins.
constexpr uint64_t kIndexMask = (uint64_t{1} << kIndexBits) - 1;
constexpr uint64_t kLive = uint64_t{1} << (kIndexBits - 1);
constexpr uint64_t kPinMask = kLive - 1;
constexpr uint64_t kLastGeneration = (uint64_t{1} << kGenerationBits) - 1;

constexpr int kChunkBits = 12;
constexpr uint64_t kChunkSize = uint64_t{1} << kChunkBits;

// Neighbouring slots may serve different threads.
struct alignas(kCacheLine) PaddedSlot : Slot {};

// The free slots that only one thread uses. There is a limit, since a thread that only releases,
// as a finalizer's does, would hoard them.
struct Stock {
  static constexpr uint32_t kLimit = 1024;

  uint32_t first = 0;  // a slot's index plus one
  uint32_t size = 0;
};

std::array<std::atomic<PaddedSlot*>, (size_t{1} << (kIndexBits - kChunkBits))> chunks;
std::atomic<uint64_t> slots_made = 0;
constinit Tally live;
constinit Striped<Stock> stocks;
// The other free slots: the first, under a count of changes that defeats the ABA problem.
std::atomic<uint64_t> free_list = 0;
constexpr uint64_t kOneChange = uint64_t{1} << 32;

Slot* slot_at(uint64_t index) {
  PaddedSlot* chunk = chunks[index >> kChunkBits].load(std::memory_order_acquire);
  return chunk == nullptr ? nullptr : &chunk[index % kChunkSize];
}

uint64_t generation_of(uint64_t state) { return (state >> kIndexBits) & kLastGeneration; }

bool is_live_as(uint64_t state, uint64_t id) {
  return (state & ~kPinMask) == ((id & ~kIndexMask) | kLive);
}

uint64_t with_first(uint64_t list, uint32_t first) {
  return ((list & -kOneChange) + kOneChange) | first;
}

Slot* new_slot() {
  const uint64_t index = slots_made.fetch_add(1);
  if (index > kIndexMask) fail(ErrorKind::OutOfMemory, "{} handles are live; release some", index);
  if (slot_at(index) == nullptr) {
    auto* chunk = new PaddedSlot[kChunkSize]();
    PaddedSlot* absent = nullptr;
    if (!chunks[index >> kChunkBits].compare_exchange_strong(absent, chunk)) delete[] chunk;
  }
  Slot* slot = slot_at(index);
  slot->index = static_cast<uint32_t>(index);
  return slot;
}

Slot* take_common_slot() {
  uint64_t list = free_list.load(std::memory_order_acquire);
  while (const auto first = static_cast<uint32_t>(list)) {
    Slot* slot = slot_at(first - 1);
    const uint32_t next = slot->next_free.load(std::memory_order_relaxed);
    if (free_list.compare_exchange_weak(list, with_first(list, next), std::memory_order_acquire)) {
      return slot;
    }
  }
  return new_slot();
}

Slot* take_slot(Stripe stripe) {
  Stock& stock = stocks[stripe];
  if (stock.first == 0) return take_common_slot();
  Slot* slot = slot_at(stock.first - 1);
  stock = {slot->next_free.load(std::memory_order_relaxed), stock.size - 1};
  return slot;
}

void make_free(Slot& slot, uint64_t state, Stripe stripe) noexcept {
  // A slot that has run out of generations retires, so that no id is ever issued twice.
  if (generation_of(state) == kLastGeneration) return;
  if (Stock& stock = stocks[stripe]; !stripe.is_shared() && stock.size < Stock::kLimit) {
    slot.next_free.store(stock.first, std::memory_order_relaxed);
    stock = {slot.index + 1, stock.size + 1};
    return;
  }
  uint64_t list = free_list.load(std::memory_order_relaxed);
  do {
    slot.next_free.store(static_cast<uint32_t>(list), std::memory_order_relaxed);
  } while (!free_list.compare_exchange_weak(list, with_first(list, slot.index + 1),
                                            std::memory_order_release));
}

// The payload is destroyed last, since that can run host code, which can release more handles.
Payload recycle(Slot& slot, uint64_t state, Stripe stripe) noexcept {
  Payload payload = std::move(slot.payload);
  make_free(slot, state, stripe);
  return payload;
}

// A payload that outlasts LibTorch is left to the system.
void destroy(Payload&& payload) noexcept {
  if (run_unless_exiting([&] { payload = {}; })) return;
  alignas(Payload) std::array<std::byte, sizeof(Payload)> never_destroyed{};
  new (never_destroyed.data()) Payload(std::move(payload));
}

}  // namespace

Pin::Pin(uint64_t id, Sharing sharing) noexcept {
  Slot* slot = slot_at(id & kIndexMask);
  if (slot == nullptr) return;
  uint64_t state = slot->state.load(std::memory_order_relaxed);
  do {
    if (!is_live_as(state, id) || (sharing == Sharing::Alone && (state & kPinMask) != 0)) return;
  } while (!slot->state.compare_exchange_weak(state, state + 1, std::memory_order_acquire));
  slot_ = slot;
}

Pin::~Pin() {
  if (slot_ == nullptr) return;
  const uint64_t state = slot_->state.fetch_sub(1, std::memory_order_acq_rel) - 1;
  if ((state & kIndexMask) == 0) destroy(recycle(*slot_, state, Stripe::own()));
}

namespace handles {

uint64_t insert(HandleKind kind, Payload&& payload, uint64_t scope) {
  const Stripe stripe = Stripe::own();
  Slot* slot = take_slot(stripe);
  const uint64_t generation = generation_of(slot->state.load(std::memory_order_relaxed)) + 1;
  const uint64_t tag = ((static_cast<uint64_t>(kind) << kGenerationBits) | generation)
                       << kIndexBits;
  const at::Tensor& tensor = payload.tensor;
  slot->is_strided.store(tensor.defined() && tensor.layout() == at::kStrided && !tensor.is_nested(),
                         std::memory_order_relaxed);
  slot->payload = std::move(payload);
  slot->scope.store(scope, std::memory_order_relaxed);
  const uint64_t id = tag | slot->index;
  live.add(1, stripe);
  slot->state.store(tag | kLive, std::memory_order_release);
  return id;
}

bool release(uint64_t id, Payload& left) noexcept {
  Slot* slot = slot_at(id & kIndexMask);
  if (slot == nullptr) return false;
  uint64_t state = slot->state.load(std::memory_order_relaxed);
  do {
    if (!is_live_as(state, id)) return false;
  } while (!slot->state.compare_exchange_weak(state, state & ~kLive, std::memory_order_acq_rel));
  const Stripe stripe = Stripe::own();
  live.add(-1, stripe);
  if ((state & kPinMask) == 0) left = recycle(*slot, state, stripe);
  return true;
}

bool release(uint64_t id) noexcept {
  Payload left;
  if (!release(id, left)) return false;
  destroy(std::move(left));
  return true;
}

bool is_in_scope(uint64_t id, uint64_t scope) noexcept {
  return is_live(id) && slot_at(id & kIndexMask)->scope.load(std::memory_order_relaxed) == scope;
}

void release_from_scope(uint64_t id, uint64_t scope) noexcept {
  if (is_in_scope(id, scope)) release(id);
}

bool is_live(uint64_t id) noexcept {
  const Slot* slot = slot_at(id & kIndexMask);
  return slot != nullptr && is_live_as(slot->state.load(std::memory_order_acquire), id);
}

bool is_strided(uint64_t id) noexcept {
  const Slot* slot = slot_at(id & kIndexMask);
  return slot != nullptr && slot->is_strided.load(std::memory_order_relaxed);
}

// A handle may be made and released while the shares are read.
int64_t live_count() noexcept { return std::max<int64_t>(live.total(), 0); }

}  // namespace handles
}  // namespace torchc::capi
