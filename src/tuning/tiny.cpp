#include "tuning/tiny.h"

#include <ATen/Operators.h>

#include <algorithm>
#include <functional>

#include "profiler/span.h"
#include "tuning/allocator.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kMaxElements = 256;

using Key = c10::DispatchKey;
constexpr c10::DispatchKeySet kOnCpu({Key::CPU, Key::AutogradCPU, Key::AutocastCPU,
                                      Key::ADInplaceOrView, Key::BackendSelect});
constexpr c10::DispatchKeySet kOnGpu({Key::CUDA, Key::AutogradCUDA, Key::AutocastCUDA,
                                      Key::ADInplaceOrView, Key::BackendSelect});

// Any further dispatch key, on the tensor or the thread, gives an operator a meaning of its own.
bool is_ordinary(const at::Tensor& tensor, c10::DispatchKeySet ordinary = kOnCpu) {
  const c10::DispatchKeySet keys =
      tensor.key_set() | c10::impl::tls_local_dispatch_key_set().included_;
  return (keys | ordinary) == ordinary && tensor.has_storage();
}

// Null unless the elements lie in order, and within the storage.
const void* elements(const at::Tensor& tensor) noexcept {
  if (!is_ordinary(tensor) || !tensor.is_contiguous() || tensor.numel() == 0) return nullptr;
  const size_t offset = tensor.storage_offset() * tensor.itemsize();
  const at::Storage& storage = tensor.storage();
  if (offset + (tensor.numel() * tensor.itemsize()) > storage.nbytes()) return nullptr;
  return static_cast<const std::byte*>(storage.data()) + offset;
}

// Whether the dispatcher would only pass a call on to the back end. A profiler sees no other calls.
bool needs_no_dispatch(const at::Tensor& tensor, c10::DispatchKeySet ordinary) {
  if (!enabled() || profiler::is_running() || !is_ordinary(tensor, ordinary)) return false;
  const c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
  const bool differentiated =
      impl.autograd_meta() != nullptr && (tensor.requires_grad() || tensor._fw_grad(0).defined());
  return !differentiated && !impl.is_wrapped_number();
}

const float* constant_floats(const at::Tensor& tensor) {
  if (!can_skip_dispatcher(tensor) || !tensor.dtype().Match<float>()) return nullptr;
  return static_cast<const float*>(elements(tensor));
}

// On a GPU the host's time is all that a small call costs, so it goes straight to the kernel.
template <class Operator, class... Rest>
at::Tensor stock(const at::Tensor& self, const at::Tensor& other, const Rest&... rest) {
  if (self.is_cuda() && needs_no_dispatch(self, kOnGpu) && needs_no_dispatch(other, kOnGpu)) {
    return Operator::redispatch(c10::DispatchKeySet(Key::CUDA), self, other, rest...);
  }
  return Operator::call(self, other, rest...);
}

bool is_tiny(const at::Tensor& tensor) {
  return tensor.is_cpu() && !tensor.is_nested() && tensor.numel() <= kMaxElements;
}

template <class Operation, class Operator, class... Rest>
at::Tensor apply(const at::Tensor& self, const at::Tensor& other, const Rest&... rest) {
  const bool suits = is_tiny(self) && is_tiny(other) && self.sizes() == other.sizes();
  const float* left = suits ? constant_floats(self) : nullptr;
  const float* right = left != nullptr ? constant_floats(other) : nullptr;
  if (right == nullptr) return stock<Operator>(self, other, rest...);
  at::Tensor result = empty_floats_like(self);
  std::transform(left, left + self.numel(), right, static_cast<float*>(result.data_ptr()),
                 Operation());
  return result;
}

bool is_one(const at::Scalar& alpha) { return alpha.type() == at::kLong && alpha.toLong() == 1; }

}  // namespace

bool can_skip_dispatcher(const at::Tensor& tensor) { return needs_no_dispatch(tensor, kOnCpu); }

at::Tensor add(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha) {
  using Operator = at::_ops::add_Tensor;
  return is_one(alpha) ? apply<std::plus<>, Operator>(self, other, alpha)
                       : stock<Operator>(self, other, alpha);
}

at::Tensor sub(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha) {
  using Operator = at::_ops::sub_Tensor;
  return is_one(alpha) ? apply<std::minus<>, Operator>(self, other, alpha)
                       : stock<Operator>(self, other, alpha);
}

at::Tensor mul(const at::Tensor& self, const at::Tensor& other) {
  return apply<std::multiplies<>, at::_ops::mul_Tensor>(self, other);
}

at::Tensor div(const at::Tensor& self, const at::Tensor& other) {
  return apply<std::divides<>, at::_ops::div_Tensor>(self, other);
}

at::Tensor tiny_arithmetic(Arithmetic kind, const at::Tensor& self, const at::Tensor& other) {
  if (!is_tiny(self) || !is_tiny(other)) return {};
  if (self.sizes() != other.sizes() && self.numel() * other.numel() > kMaxElements) return {};
  switch (kind) {
    case Arithmetic::Add: return tuning::add(self, other, 1);
    case Arithmetic::Sub: return tuning::sub(self, other, 1);
    case Arithmetic::Mul: return tuning::mul(self, other);
    case Arithmetic::Div: break;
  }
  return tuning::div(self, other);
}

const void* sole_element(const at::Tensor& tensor) noexcept {
  return is_tiny(tensor) && tensor.numel() == 1 ? elements(tensor) : nullptr;
}

}  // namespace torchc::tuning
