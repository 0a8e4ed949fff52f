#include "capture/trace.h"

namespace torchc::capture {
namespace {

const void* address_of(const at::Tensor& tensor) {
  return tensor.has_storage() ? tensor.const_data_ptr() : nullptr;
}

}  // namespace

External::External(const at::Tensor& used)
    : tensor(used),
      sizes(used.sizes().vec()),
      strides(used.strides().vec()),
      dtype(used.dtype()),
      data(address_of(used)),
      requires_grad(used.requires_grad()) {}

bool External::is_unchanged() const {
  return address_of(tensor) == data && tensor.requires_grad() == requires_grad &&
         tensor.dtype() == dtype && tensor.sizes() == sizes && tensor.strides() == strides;
}

bool Trace::writes(const at::Tensor& external) const {
  return std::ranges::any_of(externals, [&](const External& known) {
    return known.written && known.tensor.is_alias_of(external);
  });
}

}  // namespace torchc::capture
