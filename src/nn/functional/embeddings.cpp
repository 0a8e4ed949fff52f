#include "nn/functional/embeddings.h"

#include <mutex>

namespace torchc::functional {
namespace {

// This writes the weight even in eval mode, so the caller holds the lock until it has read it.
std::unique_lock<std::mutex> renormalize(const Tensor& weight, const Tensor& input,
                                         std::optional<double> max_norm, double norm_type) {
  static std::mutex mutex;
  if (!max_norm) return {};
  std::unique_lock lock(mutex);
  Tensor rows = weight.detach();
  at::embedding_renorm_(rows, input.contiguous(), *max_norm, norm_type);
  return lock;
}

}  // namespace

int64_t padding_row(int64_t padding_idx, int64_t rows) {
  if (padding_idx < -rows || padding_idx >= rows) {
    fail(ErrorKind::Value, "padding_idx must be within the {} embeddings, not {}", rows,
         padding_idx);
  }
  return padding_idx < 0 ? padding_idx + rows : padding_idx;
}

int64_t bag_mode(std::string_view mode, bool scale_grad_by_freq, bool sparse) {
  if (mode == "max" && (scale_grad_by_freq || sparse)) {
    fail(ErrorKind::Value, "mode 'max' supports neither scale_grad_by_freq nor sparse");
  }
  return choice("mode", mode, {"sum", "mean", "max"});
}

Tensor embedding(const Tensor& input, const Tensor& weight, std::optional<int64_t> padding_idx,
                 std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq,
                 bool sparse) {
  const int64_t padding = padding_idx ? padding_row(*padding_idx, weight.size(0)) : -1;
  const auto lock = renormalize(weight, input, max_norm, norm_type);
  return at::embedding(weight, input, padding, scale_grad_by_freq, sparse);
}

Tensor embedding_bag(const Tensor& input, const Tensor& weight, const MaybeTensor& offsets,
                     std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq,
                     std::string_view mode, bool sparse, const MaybeTensor& per_sample_weights,
                     bool include_last_offset, std::optional<int64_t> padding_idx) {
  require_rank("weight", weight, 2, 2);
  require_rank("input", input, 1, 2);
  if (offsets.has_value() != (input.dim() == 1)) {
    fail(ErrorKind::Value, "offsets go with an input of 1 dimension, and only with that");
  }
  if (offsets) require_rank("offsets", *offsets, 1, 1);
  const int64_t reduction = bag_mode(mode, scale_grad_by_freq, sparse);
  MaybeTensor factors;
  if (per_sample_weights) {
    require_shape("per_sample_weights", *per_sample_weights, input.sizes());
    if (mode != "sum") fail(ErrorKind::NotImplemented, "per_sample_weights need the mode 'sum'");
    factors = per_sample_weights->flatten();
  }
  const Tensor starts =
      offsets ? *offsets : at::arange(0, input.numel(), input.size(1), input.options());
  const auto lock = renormalize(weight, input, max_norm, norm_type);
  return std::get<0>(at::embedding_bag(weight, input.flatten(), starts, scale_grad_by_freq,
                                       reduction, sparse, factors, include_last_offset && offsets,
                                       padding_idx));
}

}  // namespace torchc::functional
