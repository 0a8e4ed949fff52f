#include "tuning/autograd_bypass.h"

#include "tuning/tuning.h"

namespace torchc::tuning {

bool is_differentiated(const at::Tensor& tensor) {
  return tensor.unsafeGetTensorImpl()->autograd_meta() != nullptr &&
         (tensor.requires_grad() || tensor._fw_grad(0).defined());
}

AutogradBypass::AutogradBypass(c10::DispatchKeySet skipped) {
  if (enabled()) guard_.emplace(skipped);
}

AutogradBypass::~AutogradBypass() = default;

void AutogradBypass::inspect(const at::Tensor& tensor) {
  if (guard_ && is_differentiated(tensor)) guard_.reset();
}

void AutogradBypass::inspect(const std::optional<at::Tensor>& tensor) {
  if (tensor) inspect(*tensor);
}

void AutogradBypass::inspect(at::TensorList tensors) {
  for (const at::Tensor& tensor : tensors) inspect(tensor);
}

void AutogradBypass::inspect(const c10::List<std::optional<at::Tensor>>& tensors) {
  for (size_t place = 0; place < tensors.size(); ++place) inspect(tensors.get(place));
}

}  // namespace torchc::tuning
