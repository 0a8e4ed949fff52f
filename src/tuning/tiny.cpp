#include "tuning/tiny.h"

#include <ATen/Operators.h>
#include <ATen/ops/fill_native.h>

#include <algorithm>
#include <functional>

#include "tuning/allocator.h"
#include "tuning/route.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kMaxElements = 256;

// Of a CPU tensor. Null unless they lie in order, and within the storage.
const void* elements(const at::Tensor& tensor) noexcept {
  const c10::DispatchKeySet thread = c10::impl::tls_local_dispatch_key_set().included_;
  if (!are_ordinary(tensor.key_set() | thread) || !tensor.has_storage() ||
      !tensor.is_contiguous() || tensor.numel() == 0) {
    return nullptr;
  }
  const size_t offset = tensor.storage_offset() * tensor.itemsize();
  const at::Storage& storage = tensor.storage();
  if (offset + (tensor.numel() * tensor.itemsize()) > storage.nbytes()) return nullptr;
  return static_cast<const std::byte*>(storage.data()) + offset;
}

const float* constant_floats(const at::Tensor& tensor) {
  if (!can_skip_dispatcher(tensor) || !tensor.dtype().Match<float>()) return nullptr;
  return static_cast<const float*>(elements(tensor));
}

bool is_tiny(const at::Tensor& tensor) {
  return tensor.is_cpu() && !tensor.is_nested() && tensor.numel() <= kMaxElements;
}

template <class Operation, class Operator, class... Rest>
at::Tensor apply(const at::Tensor& self, const at::Tensor& other, const Rest&... rest) {
  const bool suits = is_tiny(self) && is_tiny(other) && self.sizes() == other.sizes();
  const float* left = suits ? constant_floats(self) : nullptr;
  const float* right = left != nullptr ? constant_floats(other) : nullptr;
  if (right == nullptr) return call_functional<Operator>(self, other, rest...);
  at::Tensor result = empty_floats_like(self);
  std::transform(left, left + self.numel(), right, static_cast<float*>(result.data_ptr()),
                 Operation());
  return result;
}

template <class Element>
bool fill_as(const at::Tensor& self, const at::Scalar& value) {
  if (!self.dtype().Match<Element>()) return false;
  std::fill_n(static_cast<Element*>(self.mutable_data_ptr()), self.numel(), value.to<Element>());
  return true;
}

// Factories and reductions start with this.
at::Tensor& fill(at::Tensor& self, const at::Scalar& value) {
  const bool is_done = enabled() && is_tiny(self) && elements(self) != nullptr &&
                       (fill_as<float>(self, value) || fill_as<double>(self, value) ||
                        fill_as<int64_t>(self, value));
  return is_done ? self : at::native::fill_(self, value);
}

bool is_one(const at::Scalar& alpha) { return alpha.type() == at::kLong && alpha.toLong() == 1; }

}  // namespace

void replace_fill(torch::Library& cpu_kernels) { cpu_kernels.impl("fill_.Scalar", TORCH_FN(fill)); }

at::Tensor add(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha) {
  using Operator = at::_ops::add_Tensor;
  return is_one(alpha) ? apply<std::plus<>, Operator>(self, other, alpha)
                       : call_functional<Operator>(self, other, alpha);
}

at::Tensor sub(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha) {
  using Operator = at::_ops::sub_Tensor;
  return is_one(alpha) ? apply<std::minus<>, Operator>(self, other, alpha)
                       : call_functional<Operator>(self, other, alpha);
}

at::Tensor mul(const at::Tensor& self, const at::Tensor& other) {
  return apply<std::multiplies<>, at::_ops::mul_Tensor>(self, other);
}

at::Tensor div(const at::Tensor& self, const at::Tensor& other) {
  return apply<std::divides<>, at::_ops::div_Tensor>(self, other);
}

const void* sole_element(const at::Tensor& tensor) noexcept {
  return is_tiny(tensor) && tensor.numel() == 1 ? elements(tensor) : nullptr;
}

}  // namespace torchc::tuning
