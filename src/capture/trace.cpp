#include "capture/trace.h"

namespace torchc::capture {

Trace::Gradient::Gradient(const at::Tensor& gradient) : keys(gradient.key_set()) {
  if (is_strided(gradient)) strides = at::DimVector(gradient.strides());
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
    return Gradient(leaf.grad()) == before;
  };
  const auto offset_of = [](const at::Tensor& input) { return Geometry(input).offset(); };
  return std::ranges::equal(leaves, gradients, is_as_before) &&
         (offsets.empty() || std::ranges::equal(offsets, inputs_for(arguments), {}, {}, offset_of));
}

}  // namespace torchc::capture
