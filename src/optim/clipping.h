// `parameters` is a tensor, or a list or dict of them. Those without a gradient are passed over.
#pragma once

#include "runtime/value.h"

namespace torchc::optim {

at::Tensor get_total_norm(const Value& tensors, double norm_type, bool error_if_nonfinite);
void clip_grads_with_norm_(const Value& parameters, double max_norm, const at::Tensor& total);
at::Tensor clip_grad_norm_(const Value& parameters, double max_norm, double norm_type,
                           bool error_if_nonfinite);
void clip_grad_value_(const Value& parameters, double clip_value);

// The parameters' gradients in lists of one device and dtype, as foreach operators want them. Of a
// sparse gradient, which this coalesces, they hold the values.
std::vector<std::vector<at::Tensor>> gradient_lists(at::TensorList parameters);

}  // namespace torchc::optim
