#pragma once

#include "runtime/value.h"

namespace torchc::capture {

// All about a call that a step's operators can depend on, but for its tensors' values. Calls are
// the same only if no code could tell them apart: 0.0 differs from -0.0, and 1 from 1.0 and true.
class Signature {
 public:
  // It includes this thread's modes, and the process's settings.
  explicit Signature(c10::ArrayRef<Value> arguments);

  bool operator==(const Signature& other) const = default;

 private:
  using Seen = c10::SmallVector<const at::Tensor*, 8>;

  void add(const Value& value, Seen& tensors);
  void add_tensor(const at::Tensor& tensor, Seen& tensors);

  std::vector<int64_t> numbers_;
  std::vector<Value> others_;
};

}  // namespace torchc::capture
