// Which convolutions may run channels-last. LibTorch has other kernels for that layout, and some
// add in one long run what the usual ones add in parts.
#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::tuning {

// Whether each result sums so few terms that no kernel is much less exact than another.
bool has_short_sums(const at::Tensor& weight);

// `weight` has four axes, and `padding` two numbers.
bool is_as_exact_channels_last(const at::Tensor& weight, at::IntArrayRef padding, int64_t groups,
                               bool needs_gradients);

}  // namespace torchc::tuning
