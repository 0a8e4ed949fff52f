#include "tuning/views.h"

#include <ATen/EmptyTensor.h>
#include <torch/csrc/autograd/VariableTypeUtils.h>

#include <algorithm>

#include "tuning/tiny.h"

namespace torchc::tuning {
namespace {

// Either of these changes what autograd notes about a view.
bool tracks_views_as_usual() {
  return !c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::ADInplaceOrView) &&
         !c10::AutogradState::get_tls_state().get_view_replay_enabled();
}

bool lies_within_storage(const at::Tensor& tensor) {
  return at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize(),
                                          tensor.storage_offset()) <= tensor.storage().nbytes();
}

torch::autograd::CreationMeta creation() {
  using torch::autograd::CreationMeta;
  if (c10::InferenceMode::is_enabled()) return CreationMeta::INFERENCE_MODE;
  return c10::GradMode::is_enabled() ? CreationMeta::DEFAULT : CreationMeta::NO_GRAD_MODE;
}

}  // namespace

ViewBuilder::ViewBuilder(const at::Tensor& base)
    : base_(base),
      is_possible_(can_skip_dispatcher(base) && base.numel() > 0 && tracks_views_as_usual() &&
                   lies_within_storage(base)) {
  if (!is_possible_) return;
  sizes_.assign(base.sizes().begin(), base.sizes().end());
  strides_.assign(base.strides().begin(), base.strides().end());
  offset_ = base.storage_offset();
}

bool ViewBuilder::has(int64_t dim) const {
  return is_possible_ && dim >= 0 && dim < std::ssize(sizes_);
}

ViewBuilder& ViewBuilder::select(int64_t dim, int64_t index) {
  is_possible_ = has(dim) && index >= -sizes_[dim] && index < sizes_[dim];
  if (!is_possible_) return *this;
  offset_ += (index < 0 ? index + sizes_[dim] : index) * strides_[dim];
  sizes_.erase(sizes_.begin() + dim);
  strides_.erase(strides_.begin() + dim);
  return *this;
}

ViewBuilder& ViewBuilder::slice(int64_t dim, int64_t start, int64_t stop, int64_t step) {
  // A longer step could overflow the stride.
  is_possible_ = has(dim) && step > 0 && step <= sizes_[dim];
  if (!is_possible_) return *this;
  const int64_t size = sizes_[dim];
  const auto place = [size](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
  };
  const int64_t first = place(start);
  const int64_t length = place(stop) - first;
  is_possible_ = length > 0;
  if (!is_possible_) return *this;
  offset_ += first * strides_[dim];
  sizes_[dim] = ((length - 1) / step) + 1;
  strides_[dim] *= step;
  return *this;
}

at::Tensor ViewBuilder::build() const {
  if (!is_possible_) return {};
  const at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(
      c10::TensorImpl::VIEW, c10::Storage(base_.storage()), base_.key_set(), base_.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(sizes_, strides_, offset_);
  return torch::autograd::as_view(base_, view, /*is_bw_differentiable=*/true,
                                  /*is_fw_differentiable=*/true, nullptr, nullptr, creation());
}

at::Tensor select(const at::Tensor& self, int64_t dim, const c10::SymInt& index) {
  at::Tensor view = ViewBuilder(self).select(dim, index.expect_int()).build();
  return view.defined() ? std::move(view) : self.select_symint(dim, index);
}

}  // namespace torchc::tuning
