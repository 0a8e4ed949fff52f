#include "optim/clipping.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>

#include "runtime/recording.h"

namespace torchc::optim {
namespace {

std::vector<at::Tensor> tensors_in(const Value& parameters) {
  if (parameters.is_tensor()) return {parameters.to_tensor()};
  if (!parameters.is_dict()) return parameters.to_tensors();
  std::vector<at::Tensor> tensors;
  for (const auto& [name, tensor] : parameters.entries()) tensors.push_back(tensor.to_tensor());
  return tensors;
}

void check_limit(std::string_view name, double limit) {
  if (!(limit >= 0)) fail(ErrorKind::Value, "{} must be at least 0, not {}", name, limit);
}

using Lists = std::vector<std::vector<at::Tensor>>;

void add_to_its_list(Lists& lists, const at::Tensor& tensor) {
  const at::Tensor values = tensor.is_sparse() ? tensor.coalesce()._values() : tensor;
  if (values.numel() == 0) return;
  const auto alike = std::ranges::find_if(lists, [&](const std::vector<at::Tensor>& list) {
    return list.front().device() == values.device() && list.front().dtype() == values.dtype();
  });
  (alike == lists.end() ? lists.emplace_back() : *alike).push_back(values);
}

at::Tensor total_norm(const Lists& lists, double norm_type, bool error_if_nonfinite) {
  if (std::isnan(norm_type)) fail(ErrorKind::Value, "norm_type is NaN");
  if (lists.empty()) return at::zeros({});
  std::vector<at::Tensor> norms;
  norms.reserve(lists.size());
  for (const auto& list : lists) {
    norms.push_back(at::stack(at::_foreach_norm(list, norm_type)).to(lists[0][0].device()));
  }
  at::Tensor total = at::linalg_vector_norm(at::cat(norms), norm_type);
  if (error_if_nonfinite && !std::isfinite(total.item<double>())) {
    fail(ErrorKind::Runtime, "the gradients' norm is {}, so they cannot be clipped",
         total.item<double>());
  }
  return total;
}

void scale_down(const Lists& lists, double max_norm, const at::Tensor& total) {
  check_limit("max_norm", max_norm);
  const at::Tensor factor = (total + 1e-6).reciprocal_().mul_(max_norm).clamp_max_(1);
  // Only on the CPU can the factor be read without waiting, and a replay needs the product.
  const bool can_read = factor.is_cpu() && !recording::is_active();
  if (lists.empty() || (can_read && factor.item<double>() == 1)) return;
  for (const auto& list : lists) at::_foreach_mul_(list, factor.to(list.front().device()));
}

}  // namespace

Lists gradient_lists(at::TensorList parameters) {
  Lists lists;
  for (const at::Tensor& parameter : parameters) {
    at::Tensor& grad = recording::gradient_of(parameter);
    if (!grad.defined()) continue;
    if (grad.is_sparse()) grad = grad.coalesce();
    add_to_its_list(lists, grad);
  }
  return lists;
}

at::Tensor get_total_norm(const Value& tensors, double norm_type, bool error_if_nonfinite) {
  const at::NoGradGuard no_grad;
  Lists lists;
  for (const at::Tensor& tensor : tensors_in(tensors)) add_to_its_list(lists, tensor);
  return total_norm(lists, norm_type, error_if_nonfinite);
}

void clip_grads_with_norm_(const Value& parameters, double max_norm, const at::Tensor& total) {
  const at::NoGradGuard no_grad;
  scale_down(gradient_lists(tensors_in(parameters)), max_norm, total);
}

at::Tensor clip_grad_norm_(const Value& parameters, double max_norm, double norm_type,
                           bool error_if_nonfinite) {
  const at::NoGradGuard no_grad;
  const Lists lists = gradient_lists(tensors_in(parameters));
  at::Tensor total = total_norm(lists, norm_type, error_if_nonfinite);
  scale_down(lists, max_norm, total);
  return total;
}

void clip_grad_value_(const Value& parameters, double clip_value) {
  check_limit("clip_value", clip_value);
  const at::NoGradGuard no_grad;
  for (const auto& list : gradient_lists(tensors_in(parameters))) {
    at::_foreach_clamp_min_(list, -clip_value);
    at::_foreach_clamp_max_(list, clip_value);
  }
}

}  // namespace torchc::optim
