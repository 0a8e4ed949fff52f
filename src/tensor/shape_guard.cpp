#include "tensor/shape_guard.h"

#include <algorithm>

#include "runtime/schema.h"
#include "tensor/for_each.h"
#include "tensor/sparse_parts.h"

namespace torchc::tensor {

ShapeGuard::ShapeGuard(at::Tensor tensor) : tensor_(std::move(tensor)) {
  // Nested and oneDNN tensors cannot be resized.
  if (!tensor_.defined() || tensor_.is_nested()) return;
  sizes_ = tensor_.sizes();
  if (tensor_.has_storage()) {
    strides_ = tensor_.strides();
    storage_ = tensor_.storage();
    offset_ = tensor_.storage_offset();
    return;
  }
  for (at::Tensor& part : sparse_parts(tensor_)) parts_.emplace_back(std::move(part));
  coalesced_ = tensor_.is_sparse() && coo_of(tensor_).coalesced();
}

ShapeGuard::~ShapeGuard() {
  if (!tensor_.defined() || std::uncaught_exceptions() == exceptions_) return;
  try {
    if (storage_) restore_strided();
    if (!parts_.empty()) restore_sparse();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the caller gets the first error.
  }
}

// Neither of these writes to a tensor that has not changed, since other threads may be reading it.
void ShapeGuard::restore_strided() const {
  c10::TensorImpl& impl = *tensor_.unsafeGetTensorImpl();
  if (!impl.storage().is_alias_of(storage_)) impl.set_storage_keep_dtype(storage_);
  if (impl.sizes() != at::IntArrayRef(sizes_) || impl.strides() != at::IntArrayRef(strides_) ||
      impl.storage_offset() != offset_) {
    impl.set_sizes_and_strides(at::IntArrayRef(sizes_), at::IntArrayRef(strides_), offset_);
  }
}

void ShapeGuard::restore_sparse() const {
  for (const ShapeGuard& part : parts_) part.restore_strided();
  const auto is_kept = [](const at::Tensor& part, const ShapeGuard& old) {
    return part.is_same(old.tensor_);
  };
  const bool is_unchanged = tensor_.sizes() == at::IntArrayRef(sizes_) &&
                            std::ranges::equal(sparse_parts(tensor_), parts_, is_kept);
  if (!tensor_.is_sparse()) {
    if (is_unchanged) return;
    compressed_of(tensor_).set_member_tensors(parts_[0].tensor_, parts_[1].tensor_,
                                              parts_[2].tensor_, at::IntArrayRef(sizes_));
    return;
  }
  at::SparseTensorImpl& coo = coo_of(tensor_);
  const int64_t sparse_dim = parts_[0].tensor_.size(0);
  if (is_unchanged && coo.sparse_dim() == sparse_dim) return;
  coo.raw_resize_(sparse_dim, std::ssize(sizes_) - sparse_dim, sizes_);
  coo.set_indices_and_values_unsafe(parts_[0].tensor_, parts_[1].tensor_);
  coo.set_coalesced(coalesced_);
}

ShapeGuards guard_written_shapes(const c10::FunctionSchema& schema,
                                 c10::ArrayRef<c10::IValue> arguments) {
  ShapeGuards guards;
  const size_t count = std::min(arguments.size(), schema.arguments().size());
  for (size_t index = 0; index < count; ++index) {
    if (!is_written(schema.arguments()[index])) continue;
    for_each_tensor(arguments[index],
                    [&](const at::Tensor& tensor) { guards.emplace_back(tensor); });
  }
  return guards;
}

}  // namespace torchc::tensor
