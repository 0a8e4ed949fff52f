#include "tuning/layout.h"

namespace torchc::tuning {
namespace {

// The BLAS adds about this many terms in one run, too.
constexpr int64_t kShortSum = 256;

}  // namespace

bool has_short_sums(const at::Tensor& weight) {
  return weight.size(1) * weight.size(2) * weight.size(3) <= kShortSum;
}

bool is_as_exact_channels_last(const at::Tensor& weight, at::IntArrayRef padding, int64_t groups,
                               bool needs_gradients) {
  const int64_t window = weight.size(2) * weight.size(3);
  // These use oneDNN's direct kernel in both layouts. In the usual one, the rest may use the BLAS.
  const bool is_direct =
      groups == 1 && window > 1 && padding[0] < weight.size(2) && padding[1] < weight.size(3);
  // A weight's gradient sums over the whole batch, which is never short.
  return is_direct || (!needs_gradients && has_short_sums(weight));
}

}  // namespace torchc::tuning
