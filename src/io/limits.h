// What a file may hold. docs/files.md states each of these.
#pragma once

#include <cstdint>

#include "runtime/error.h"

namespace torchc::io {

inline constexpr uint64_t kMaxJsonBytes = 100'000'000;  // as the safetensors format has it
inline constexpr uint64_t kMaxObjects = 10'000'000;     // in one pickle or JSON text
inline constexpr uint64_t kMaxDimensions = 64;
inline constexpr uint64_t kMaxIntegerBytes = 255;

// An archive may inflate to this many times its size, plus an allowance. Pickles and JSON take far
// more memory once parsed than tensor data does, so their allowance is smaller.
inline constexpr uint64_t kMaxInflation = 100;
inline constexpr uint64_t kDataAllowance = 1 << 30;
inline constexpr uint64_t kTextAllowance = 1 << 20;

// Counts values as a caller who walks them will meet them: a shared one at each of its uses.
// A few bytes of pickle can otherwise stand for more data than any machine holds.
class Budget {
 public:
  static constexpr uint64_t kBytesPerValue = 64;

  // Each byte of `described_by` earns one more value, so data that is spelled out always fits.
  explicit Budget(uint64_t described_by) : limit_(kMaxObjects + described_by) {}

  [[nodiscard]] uint64_t spent() const { return spent_; }
  void spend(uint64_t values) {
    if (values > limit_ - spent_) {
      fail(ErrorKind::Value, "it expands to more than {} values, the limit for its size", limit_);
    }
    spent_ += values;
  }

 private:
  uint64_t limit_;
  uint64_t spent_ = 0;
};

}  // namespace torchc::io
