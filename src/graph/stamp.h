#pragma once

#include "runtime/geometry.h"
#include "runtime/storage_watch.h"

namespace torchc::graph {

// Tells whether a tensor still has the values that it had.
class Stamp {
 public:
  // Absent for a tensor that could change unseen.
  static std::optional<Stamp> of(const at::Tensor& tensor);

  [[nodiscard]] bool matches(const at::Tensor& tensor) const {
    return watch_.is_untouched() && geometry_.matches(tensor);
  }
  [[nodiscard]] const c10::StorageImpl* storage() const { return geometry_.storage(); }
  // The values, for as long as the tensor matches. No way of reading them counts as a change.
  [[nodiscard]] const at::Tensor& values() const { return values_; }

 private:
  Stamp(const at::Tensor& tensor, StorageWatch watch);

  StorageWatch watch_;
  Geometry geometry_;
  at::Tensor values_;
};

}  // namespace torchc::graph
