// The process's one table of handles. It takes no locks, so it is safe in finalizers and after
// fork.
#pragma once

#include <ATen/core/Tensor.h>

#include <atomic>
#include <cstdint>
#include <memory>

namespace torchc::capi {

enum class HandleKind : uint8_t { Tensor = 1, Context, Value, Object, ContextIfBrief };

// What a handle refers to: a tensor, or else `object`, whose type follows from the kind.
struct Payload {
  at::Tensor tensor;
  std::shared_ptr<void> object;
};

// The slot behind one handle. Slots are reused but never freed, so a stale id can still be checked.
struct Slot {
  // The generation and kind, whether the handle is live, and how many calls are using it.
  std::atomic<uint64_t> state;
  // The serial number of the scope that owns the handle; 0 if the caller does.
  std::atomic<uint64_t> scope;
  std::atomic<uint32_t> next_free;
  uint32_t index;
  // Whether it holds a tensor with plain strides. That never changes, and is read without a pin.
  std::atomic<bool> is_strided;
  Payload payload;
};

// Keeps a handle's payload alive while a call uses it. A release in the meantime takes effect when
// the last pin goes.
class Pin {
 public:
  enum class Sharing : uint8_t { Shared, Alone };

  // Empty if the handle is not live or, for `Alone`, is in use.
  explicit Pin(uint64_t id, Sharing sharing = Sharing::Shared) noexcept;
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin();

  explicit operator bool() const { return slot_ != nullptr; }
  Slot* operator->() const { return slot_; }

 private:
  Slot* slot_ = nullptr;
};

namespace handles {

uint64_t insert(HandleKind kind, Payload&& payload, uint64_t scope = 0);
bool release(uint64_t id) noexcept;
// Leaves the payload to the caller, unless a call is still using it.
bool release(uint64_t id, Payload& left) noexcept;
// Releases the handle only if `scope` owns it.
void release_from_scope(uint64_t id, uint64_t scope) noexcept;
bool is_in_scope(uint64_t id, uint64_t scope) noexcept;
bool is_live(uint64_t id) noexcept;
// Of a handle that is not live, it says anything.
bool is_strided(uint64_t id) noexcept;
int64_t live_count() noexcept;

// An id is a slot's index, then its generation, then the kind: 61 bits, to fit a Ruby Fixnum.
inline constexpr int kIndexBits = 28;
inline constexpr int kGenerationBits = 30;

// Of a live handle.
inline HandleKind kind_of(uint64_t id) {
  return static_cast<HandleKind>(id >> (kIndexBits + kGenerationBits));
}

inline uint64_t with_kind(uint64_t id, HandleKind kind) {
  constexpr int kShift = kIndexBits + kGenerationBits;
  return (id % (uint64_t{1} << kShift)) | (static_cast<uint64_t>(kind) << kShift);
}

inline bool has_kind(uint64_t id, HandleKind kind) {
  return id >> (kIndexBits + kGenerationBits) == static_cast<uint64_t>(kind);
}

}  // namespace handles
}  // namespace torchc::capi
