#include "capture/trace.h"

namespace torchc::capture {

Trace::Gradient::Gradient(const at::Tensor& gradient)
    : tensor(gradient.getIntrusivePtr()), keys(gradient.key_set()) {
  if (is_strided(gradient)) strides = at::DimVector(gradient.strides());
}

bool Trace::Gradient::fits(const at::Tensor& gradient) const {
  return gradient.key_set() == keys &&
         (!is_strided(gradient) || gradient.strides() == at::IntArrayRef(strides)) &&
         (!is_pinned || tensor._unsafe_get_target() == gradient.unsafeGetTensorImpl());
}

std::vector<at::Tensor> Trace::inputs_for(at::TensorList arguments) const {
  std::vector<at::Tensor> inputs;
  inputs.reserve(leaves.size() + arguments.size());
  for (const at::Tensor& leaf : leaves) inputs.push_back(leaf.grad());
  inputs.insert(inputs.end(), arguments.begin(), arguments.end());
  return inputs;
}

bool Trace::fits(at::TensorList arguments) const {
  const auto is_as_before = [](const at::Tensor& leaf, const Gradient& before) {
    return before.fits(leaf.grad());
  };
  const auto offset_of = [](const at::Tensor& input) { return Geometry(input).offset(); };
  return std::ranges::equal(leaves, gradients, is_as_before) &&
         (offsets.empty() || std::ranges::equal(offsets, inputs_for(arguments), {}, {}, offset_of));
}

}  // namespace torchc::capture
