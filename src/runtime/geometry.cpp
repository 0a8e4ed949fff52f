#include "runtime/geometry.h"

namespace torchc {

Geometry::Geometry(const at::Tensor& tensor) : keys_(tensor.key_set()), dtype_(tensor.dtype()) {
  if (!is_strided(tensor)) return;
  storage_ = tensor.storage().getWeakStorageImpl();
  sizes_ = at::DimVector(tensor.sizes());
  strides_ = at::DimVector(tensor.strides());
  offset_ = tensor.storage_offset();
}

bool Geometry::matches(const at::Tensor& tensor) const {
  if (tensor.key_set() != keys_ || tensor.dtype() != dtype_) return false;
  return !storage_ || (storage_of(tensor) == storage() && tensor.storage_offset() == offset_ &&
                       tensor.sizes() == at::IntArrayRef(sizes_) &&
                       tensor.strides() == at::IntArrayRef(strides_));
}

bool overlap(const at::Tensor& first, const at::Tensor& second) {
  if (!first.has_storage() || !second.has_storage()) return false;
  const auto starts_before_end = [](const c10::Storage& one, const c10::Storage& other) {
    return reinterpret_cast<uintptr_t>(one.data()) <
           reinterpret_cast<uintptr_t>(other.data()) + other.nbytes();
  };
  return first.is_alias_of(second) || (starts_before_end(first.storage(), second.storage()) &&
                                       starts_before_end(second.storage(), first.storage()));
}

}  // namespace torchc
