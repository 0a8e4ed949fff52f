// Against changes that reach a kernel's memory through another tensor.
#include <ATen/ATen.h>
#include <ATen/native/Resize.h>
#include <ATen/quantized/Quantizer.h>

#include "preconditions/checks.h"

namespace torchc::preconditions {

// A kernel that wrote over the first would change it after its values were checked.
void first_is_not_written(Call call) {
  for (const Argument& written : call.subspan(1)) {
    require_apart(call[0].name(), call[0].tensor(), written.name(), written.tensor());
  }
}

void fits_its_storage(Call call) {
  const at::Tensor& tensor = call[0].tensor();
  if (tensor.is_nested() || !tensor.has_storage() || tensor.is_meta()) return;
  const auto is_negative = [](int64_t number) { return number < 0; };
  require(std::ranges::none_of(tensor.sizes(), is_negative) &&
              std::ranges::none_of(tensor.strides(), is_negative) && tensor.storage_offset() >= 0,
          "sizes, strides and the offset must not be negative");
  at::native::checkInBoundsForStorage(tensor.sizes(), tensor.strides(), tensor.storage_offset(),
                                      tensor.dtype(), tensor.storage());
}

// Autograd may have saved this very tensor, and would then hand its backward kernel another shape
// than the forward one saw. It refuses a tensor whose version has moved on.
void new_shape_counts_as_a_write(Call call) {
  const at::Tensor& self = call[0].tensor();
  const at::Tensor& data = call[1].tensor();
  if (self.is_inference() || !at::_has_compatible_shallow_copy_type(self, data)) return;
  const bool is_alike = !self.is_nested() && self.sizes() == data.sizes() &&
                        self.dtype() == data.dtype() && self.device() == data.device() &&
                        (self.layout() != at::kStrided || self.strides() == data.strides());
  if (!is_alike) self.unsafeGetTensorImpl()->bump_version();
}

// A quantizer's tensors share their elements with the caller's, but not their shape.
void given_own_shape(Call call) {
  for (const Argument& argument : call) argument.replace(argument.tensor().variable_data());
}

// A clone shares its quantizer with the original.
void given_own_scales(Call call) {
  const at::Tensor& clone = call[0].tensor();
  if (clone.qscheme() == at::kPerTensorAffine) return;
  const Unobserved unobserved;
  at::set_quantizer_(
      clone, at::make_per_channel_affine_quantizer(
                 clone.q_per_channel_scales().clone(), clone.q_per_channel_zero_points().clone(),
                 clone.q_per_channel_axis(), clone.scalar_type()));
}

}  // namespace torchc::preconditions
