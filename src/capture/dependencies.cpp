#include "capture/dependencies.h"

#include "autograd/hooks.h"

namespace torchc::capture {
namespace {

const void* address_of(const at::Tensor& tensor) {
  return tensor.has_storage() ? tensor.storage().data() : nullptr;
}

}  // namespace

External::External(const at::Tensor& used)
    : tensor(used),
      geometry(used),
      data(address_of(used)),
      requires_grad(used.requires_grad()),
      hooks(autograd::hooks_ever_registered(used)),
      is_number(used.unsafeGetTensorImpl()->is_wrapped_number()) {}

bool External::is_unchanged() const {
  return geometry.matches(tensor) && address_of(tensor) == data &&
         tensor.requires_grad() == requires_grad &&
         autograd::hooks_ever_registered(tensor) == hooks;
}

External& Dependencies::add(const at::Tensor& tensor) {
  const auto [place, is_new] = places_.try_emplace(tensor.unsafeGetTensorImpl(), tensors_.size());
  return is_new ? tensors_.emplace_back(tensor) : tensors_[place->second];
}

void Dependencies::add(std::string subject, recording::Condition holds) {
  conditions_.emplace_back(std::move(subject), std::move(holds));
}

std::string_view Dependencies::first_change() const {
  for (const auto& [subject, holds] : conditions_) {
    if (!holds()) return subject;
  }
  if (std::ranges::all_of(tensors_, &External::is_unchanged)) return {};
  return "the `data`, shape, hooks or requires_grad of a tensor that it did not make";
}

bool Dependencies::has_tensor_beyond(const Dependencies& earlier) const {
  return std::ranges::any_of(tensors_, [&](const External& used) {
    return (!used.is_number || used.written) && !earlier.contains(used.tensor);
  });
}

}  // namespace torchc::capture
