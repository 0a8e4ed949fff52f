#include "tuning/view_builder.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ExpandUtils.h>
#include <ATen/TensorUtils.h>
#include <c10/util/accumulate.h>
#include <torch/csrc/autograd/VariableTypeUtils.h>

#include <algorithm>

#include "tuning/allocator.h"
#include "tuning/route.h"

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

torch::autograd::CreationMeta creation(ViewBuilder::Siblings siblings) {
  using torch::autograd::CreationMeta;
  if (c10::InferenceMode::is_enabled()) return CreationMeta::INFERENCE_MODE;
  if (!c10::GradMode::is_enabled()) return CreationMeta::NO_GRAD_MODE;
  return siblings == ViewBuilder::Siblings::None ? CreationMeta::DEFAULT
                                                 : CreationMeta::MULTI_OUTPUT_NODE;
}

// It starts as an inference tensor, so as to get no version counter: it will share its base's.
struct ViewImpl : c10::TensorImpl {
  explicit ViewImpl(const at::Tensor& base)
      : TensorImpl(VIEW, c10::Storage(base.storage()),
                   base.key_set() - c10::autograd_dispatch_keyset_with_ADInplaceOrView,
                   base.dtype()) {
    key_set_ = base.key_set();
  }
};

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

bool ViewBuilder::find(int64_t& dim) const {
  if (dim < 0) dim += std::ssize(sizes_);
  return is_possible_ && dim >= 0 && dim < std::ssize(sizes_);
}

ViewBuilder& ViewBuilder::select(int64_t dim, int64_t index) {
  is_possible_ = find(dim) && index >= -sizes_[dim] && index < sizes_[dim];
  if (!is_possible_) return *this;
  offset_ += (index < 0 ? index + sizes_[dim] : index) * strides_[dim];
  sizes_.erase(sizes_.begin() + dim);
  strides_.erase(strides_.begin() + dim);
  return *this;
}

ViewBuilder& ViewBuilder::slice(int64_t dim, int64_t start, int64_t stop, int64_t step) {
  // A longer step could overflow the stride.
  is_possible_ = find(dim) && step > 0 && step <= sizes_[dim];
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

ViewBuilder& ViewBuilder::narrow(int64_t dim, int64_t start, int64_t length) {
  is_possible_ = start >= 0 && length > 0 && length <= size(dim) - start;
  return is_possible_ ? slice(dim, start, start + length, 1) : *this;
}

ViewBuilder& ViewBuilder::unsqueeze(int64_t dim) {
  const int64_t rank = std::ssize(sizes_);
  if (dim < 0) dim += rank + 1;
  is_possible_ = is_possible_ && dim >= 0 && dim <= rank;
  if (!is_possible_) return *this;
  strides_.insert(strides_.begin() + dim, dim == rank ? 1 : sizes_[dim] * strides_[dim]);
  sizes_.insert(sizes_.begin() + dim, 1);
  return *this;
}

ViewBuilder& ViewBuilder::squeeze(int64_t dim) {
  is_possible_ = find(dim);
  return size(dim) == 1 ? select(dim, 0) : *this;
}

ViewBuilder& ViewBuilder::squeeze() {
  for (int64_t dim = std::ssize(sizes_) - 1; dim >= 0; --dim) squeeze(dim);
  return *this;
}

ViewBuilder& ViewBuilder::expand(at::IntArrayRef shape) {
  is_possible_ = is_possible_ && !sizes_.empty() && shape.size() >= sizes_.size() &&
                 std::ranges::all_of(shape, [](int64_t size) { return size > 0 || size == -1; });
  if (!is_possible_) return *this;
  auto expanded = at::inferExpandGeometry_dimvector(sizes_, strides_, shape);
  sizes_ = std::move(expanded.sizes);
  strides_ = std::move(expanded.strides);
  return *this;
}

ViewBuilder& ViewBuilder::flatten(int64_t first, int64_t last) {
  // Of one dimension, the operator gives the tensor itself.
  is_possible_ = find(first) && find(last) && first < last;
  if (!is_possible_) return *this;
  at::DimVector shape = sizes_;
  shape.erase(shape.begin() + first, shape.begin() + last);
  shape[first] = -1;
  return reshape(shape);
}

ViewBuilder& ViewBuilder::transpose(int64_t first, int64_t second) {
  is_possible_ = find(first) && find(second);
  if (!is_possible_) return *this;
  std::swap(sizes_[first], sizes_[second]);
  std::swap(strides_[first], strides_[second]);
  return *this;
}

ViewBuilder& ViewBuilder::permute(at::IntArrayRef dims) {
  is_possible_ = is_possible_ && dims.size() == sizes_.size();
  // No size is 0, so that can mark a dimension as taken.
  at::DimVector sizes = sizes_;
  const at::DimVector strides = strides_;
  for (size_t place = 0; is_possible_ && place < dims.size(); ++place) {
    int64_t dim = dims[place];
    is_possible_ = find(dim) && sizes[dim] != 0;
    if (!is_possible_) break;
    sizes_[place] = std::exchange(sizes[dim], 0);
    strides_[place] = strides[dim];
  }
  return *this;
}

ViewBuilder& ViewBuilder::reshape(at::IntArrayRef shape) {
  if (!is_possible_) return *this;
  at::DimVector sizes(shape);
  int64_t rest = c10::multiply_integers(sizes_);
  const auto* inferred = std::ranges::find(sizes, -1);
  for (const int64_t& size : sizes) {
    if (&size == inferred) continue;
    is_possible_ = size > 0 && rest % size == 0;
    if (!is_possible_) return *this;
    rest /= size;
  }
  if (inferred != sizes.end()) sizes[inferred - sizes.begin()] = std::exchange(rest, 1);
  std::optional<at::DimVector> strides;
  if (rest == 1) strides = at::detail::computeStride(sizes_, strides_, sizes);
  is_possible_ = strides.has_value();
  if (!strides) return *this;
  sizes_ = std::move(sizes);
  strides_ = *std::move(strides);
  return *this;
}

at::Tensor ViewBuilder::build(Siblings siblings) const {
  if (!is_possible_) return {};
  at::Tensor view = at::detail::make_tensor<Pooled<ViewImpl>>(base_);
  view.unsafeGetTensorImpl()->set_sizes_and_strides(sizes_, strides_, offset_);
  if (base_.is_inference() || torch::autograd::impl::get_view_autograd_meta(base_) != nullptr) {
    return torch::autograd::as_view(base_, view, /*is_bw_differentiable=*/true,
                                    /*is_fw_differentiable=*/true, nullptr, nullptr,
                                    creation(siblings));
  }
  view.unsafeGetTensorImpl()->set_autograd_meta(
      std::make_unique<Pooled<torch::autograd::DifferentiableViewMeta>>(
          view.unsafeGetTensorImpl(), torch::autograd::ViewInfo(base_, nullptr, nullptr),
          std::nullopt, /*shared_view_info=*/true, creation(siblings)));
  return view;
}

}  // namespace torchc::tuning
