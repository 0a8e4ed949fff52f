#include "tuning/prefetch.h"

#include <torch/csrc/autograd/variable.h>

#include <cstring>

#include "runtime/striped.h"

namespace torchc::tuning {
namespace {

// With the next line too, where malloc has the header of the following block.
void prefetch(const void* start, size_t bytes) {
  if (start == nullptr) return;
  for (size_t offset = 0; offset < bytes + kCacheLine; offset += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(start) + offset, 1);
}

// It is private. A wrong guess would only fetch in vain.
const void* version_counter_of(const c10::TensorImpl& tensor) {
  const void* counter = nullptr;
  static_assert(sizeof(c10::VariableVersion) == sizeof(const void*));
  std::memcpy(static_cast<void*>(&counter), static_cast<const void*>(&tensor.version_counter()),
              sizeof(const void*));
  return counter;
}

}  // namespace

void prefetch_to_free(c10::ArrayRef<const c10::TensorImpl*> tensors) noexcept {
  for (const c10::TensorImpl* tensor : tensors) prefetch(tensor, sizeof(c10::TensorImpl));
  for (const c10::TensorImpl* tensor : tensors) {
    prefetch(tensor->autograd_meta(), sizeof(torch::autograd::DifferentiableViewMeta));
    prefetch(tensor->unsafe_storage().unsafeGetStorageImpl(), sizeof(c10::StorageImpl));
    prefetch(version_counter_of(*tensor), sizeof(int64_t));
  }
  for (const c10::TensorImpl* tensor : tensors) {
    c10::StorageImpl* storage = tensor->unsafe_storage().unsafeGetStorageImpl();
    if (storage != nullptr) prefetch(storage->_mutable_data_ptr_no_checks().get(), 0);
  }
}

}  // namespace torchc::tuning
