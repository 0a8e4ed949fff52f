// The dense tensors inside a sparse one. Its accessors are operators, and give views of these.
#pragma once

#include <ATen/SparseCsrTensorImpl.h>
#include <ATen/SparseTensorImpl.h>
#include <c10/util/SmallVector.h>

namespace torchc::tensor {

inline at::SparseTensorImpl& coo_of(const at::Tensor& tensor) {
  return *static_cast<at::SparseTensorImpl*>(tensor.unsafeGetTensorImpl());
}

inline at::SparseCsrTensorImpl& compressed_of(const at::Tensor& tensor) {
  return *static_cast<at::SparseCsrTensorImpl*>(tensor.unsafeGetTensorImpl());
}

inline bool is_compressed(const at::Tensor& tensor) {
  return tensor.key_set().has(c10::DispatchKey::SparseCsr);
}

// The indices, and then the values. A tensor that is not sparse has none.
inline c10::SmallVector<at::Tensor, 3> sparse_parts(const at::Tensor& tensor) {
  if (tensor.is_sparse()) return {coo_of(tensor).indices(), coo_of(tensor).values()};
  if (!is_compressed(tensor)) return {};
  const at::SparseCsrTensorImpl& impl = compressed_of(tensor);
  return {impl.compressed_indices(), impl.plain_indices(), impl.values()};
}

}  // namespace torchc::tensor
