#include "tensor/outs.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "runtime/error.h"
#include "runtime/geometry.h"

namespace torchc::tensor {
namespace {

bool has_room(const at::Tensor& out) {
  if (!is_strided(out) || out.is_meta() || out.is_non_overlapping_and_dense()) return true;
  const auto room = static_cast<int64_t>(out.storage().nbytes() / out.itemsize());
  return out.numel() <= room - out.storage_offset();
}

}  // namespace

bool Outs::has(const at::Tensor& tensor) const {
  return std::ranges::count(outs_, tensor.unsafeGetTensorImpl()) > 0;
}

void Outs::add(const at::Tensor& out, std::string_view name) {
  if (has(out)) fail(ErrorKind::Runtime, "{}: one tensor cannot take two results", name);
  if (!has_room(out)) {
    fail(ErrorKind::Runtime,
         "{}: unsupported operation: its elements share memory, so it cannot take a result", name);
  }
  outs_.push_back(out.unsafeGetTensorImpl());
}

at::Tensor Outs::apart(const at::Tensor& input) const {
  return has(input) && is_strided(input) ? input.alias() : input;
}

}  // namespace torchc::tensor
