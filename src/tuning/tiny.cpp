#include "tuning/tiny.h"

#include <ATen/EmptyTensor.h>

#include <algorithm>
#include <functional>

#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kMaxElements = 256;

// Any further dispatch key, on the tensor or the thread, gives an operator a meaning of its own.
bool is_ordinary(const at::Tensor& tensor) {
  using enum c10::DispatchKey;
  constexpr c10::DispatchKeySet kOrdinary(
      {CPU, AutogradCPU, AutocastCPU, ADInplaceOrView, BackendSelect});
  const c10::DispatchKeySet keys =
      tensor.key_set() | c10::impl::tls_local_dispatch_key_set().included_;
  return (keys | kOrdinary) == kOrdinary && tensor.has_storage();
}

// Null unless the elements lie in order, and within the storage.
const void* elements(const at::Tensor& tensor) noexcept {
  if (!is_ordinary(tensor) || !tensor.is_contiguous() || tensor.numel() == 0) return nullptr;
  const size_t offset = tensor.storage_offset() * tensor.itemsize();
  const at::Storage& storage = tensor.storage();
  if (offset + (tensor.numel() * tensor.itemsize()) > storage.nbytes()) return nullptr;
  return static_cast<const std::byte*>(storage.data()) + offset;
}

const float* constant_floats(const at::Tensor& tensor) {
  const c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
  const bool differentiated =
      impl.autograd_meta() != nullptr && (tensor.requires_grad() || tensor._fw_grad(0).defined());
  if (differentiated || !tensor.dtype().Match<float>() || impl.is_wrapped_number()) return nullptr;
  return static_cast<const float*>(elements(tensor));
}

template <class Operation, class Operator>
at::Tensor apply(const at::Tensor& self, const at::Tensor& other, Operator stock) {
  const bool same_shape = self.sizes() == other.sizes();
  if (!same_shape && self.numel() * other.numel() > kMaxElements) return {};
  const float* left = same_shape && enabled() ? constant_floats(self) : nullptr;
  const float* right = left != nullptr ? constant_floats(other) : nullptr;
  if (right == nullptr) return stock();
  at::Tensor result = at::detail::empty_cpu(self.sizes(), at::kFloat);
  std::transform(left, left + self.numel(), right, static_cast<float*>(result.data_ptr()),
                 Operation());
  return result;
}

bool is_tiny(const at::Tensor& tensor) {
  return tensor.is_cpu() && !tensor.is_nested() && tensor.numel() <= kMaxElements;
}

}  // namespace

at::Tensor tiny_arithmetic(Arithmetic kind, const at::Tensor& self, const at::Tensor& other) {
  if (!is_tiny(self) || !is_tiny(other)) return {};
  switch (kind) {
    case Arithmetic::Add: return apply<std::plus<>>(self, other, [&] { return self.add(other); });
    case Arithmetic::Sub: return apply<std::minus<>>(self, other, [&] { return self.sub(other); });
    case Arithmetic::Mul:
      return apply<std::multiplies<>>(self, other, [&] { return self.mul(other); });
    case Arithmetic::Div: break;
  }
  return apply<std::divides<>>(self, other, [&] { return self.div(other); });
}

const void* sole_element(const at::Tensor& tensor) noexcept {
  return is_tiny(tensor) && tensor.numel() == 1 ? elements(tensor) : nullptr;
}

}  // namespace torchc::tuning
