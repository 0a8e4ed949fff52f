// Tells whether a storage may have been written. A tensor's version cannot: an alias can have a
// version of its own, and some kernels count no write. But every kernel that writes must first ask
// the storage for a mutable pointer, and LibTorch reports that.
#pragma once

#include <c10/core/Storage.h>

#include <memory>
#include <optional>

namespace torchc {

class StorageWatch {
 public:
  // Absent if a write could go unseen: the host has a pointer to the memory, the memory is not
  // LibTorch's own, or this LibTorch has no way to report.
  static std::optional<StorageWatch> start(const c10::Storage& storage);

  [[nodiscard]] bool is_untouched() const;
  [[nodiscard]] const c10::Storage& storage() const;
  // The same memory, for kernels that ask for a mutable pointer although they only read. It is
  // valid while the storage is untouched.
  [[nodiscard]] c10::Storage unwatched() const;

  struct State;

 private:
  explicit StorageWatch(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

// For a write that asks for no pointer, as a CUDA graph's does.
void note_write(const c10::Storage& storage);

// Call when the host gets a pointer into the storage. It can never be watched again.
void note_lent(const c10::Storage& storage);

}  // namespace torchc
