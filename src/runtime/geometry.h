#pragma once

#include <ATen/core/Tensor.h>

namespace torchc {

// Which bytes a tensor stood for when this was made, and how it read them. It keeps no memory.
class Geometry {
 public:
  explicit Geometry(const at::Tensor& tensor);

  [[nodiscard]] bool matches(const at::Tensor& tensor) const;
  // For comparing only. Null if the tensor was not strided.
  [[nodiscard]] const c10::StorageImpl* storage() const {
    return storage_ ? storage_->_unsafe_get_target() : nullptr;
  }
  [[nodiscard]] int64_t offset() const { return offset_; }

 private:
  std::optional<c10::weak_intrusive_ptr<c10::StorageImpl>> storage_;
  c10::DispatchKeySet keys_;
  caffe2::TypeMeta dtype_;
  at::DimVector sizes_;
  at::DimVector strides_;
  int64_t offset_ = 0;
};

// Whether it has sizes, strides and one storage.
inline bool is_strided(const at::Tensor& tensor) {
  return tensor.has_storage() && tensor.layout() == at::kStrided && !tensor.is_nested();
}

// Whether their storages have bytes in common. Wrapped memory can lie within another storage.
bool overlap(const at::Tensor& first, const at::Tensor& second);

// Null if it has none.
inline const c10::StorageImpl* storage_of(const at::Tensor& tensor) {
  return tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl() : nullptr;
}

}  // namespace torchc
