#include "tuning/light_layers.h"

#include <ATen/ATen.h>
#include <ATen/ops/embedding_compositeexplicitautograd_dispatch.h>
#include <ATen/ops/native_batch_norm_cpu_dispatch.h>
#include <ATen/ops/native_layer_norm_cpu_dispatch.h>

#include <atomic>

#include "tuning/avx512/rows.h"
#include "tuning/blocks.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

using at::Tensor;
using MaybeTensor = std::optional<Tensor>;
using Tensors = std::tuple<Tensor, Tensor, Tensor>;

constexpr int64_t kElementsForThread = 1 << 14;
constexpr int64_t kShortestRow = 4 * kLanes;
// Longer rows need LibTorch's more careful sums.
constexpr int64_t kLongestRow = 1 << 14;

bool is_dense(const Tensor& tensor, at::ScalarType dtype = at::kFloat) {
  return is_strided_on_cpu(tensor, dtype) && tensor.is_contiguous() && !tensor.is_neg() &&
         tensor.numel() > 0 && tensor.const_data_ptr() != nullptr;
}

bool is_row(const MaybeTensor& tensor, int64_t length) {
  return tensor && is_dense(*tensor) && tensor->dim() == 1 && tensor->size(0) == length;
}

Tensor empty_floats(at::IntArrayRef sizes) { return at::detail::empty_cpu(sizes, at::kFloat); }

template <class Visit>
void for_each_row(int64_t rows, int64_t length, const Visit& visit) {
  share_among_threads(rows, at::divup(kElementsForThread, length), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) visit(row);
  });
}

Tensors layer_norm(const Tensor& input, at::IntArrayRef shape, const MaybeTensor& weight,
                   const MaybeTensor& bias, double eps) {
  const int64_t length = shape.size() == 1 ? shape[0] : 0;
  if (enabled() && length >= kShortestRow && length <= kLongestRow && is_dense(input) &&
      input.dim() > 0 && input.size(-1) == length && is_row(weight, length) &&
      is_row(bias, length)) {
    at::DimVector one_a_row(input.sizes());
    one_a_row.back() = 1;
    Tensors results{empty_floats(input.sizes()), empty_floats(one_a_row), empty_floats(one_a_row)};
    const Matrix from{floats_of(input), length};
    const Matrix to{floats_of(std::get<0>(results)), length};
    float* const means = floats_of(std::get<1>(results));
    float* const scales = floats_of(std::get<2>(results));
    const std::array affine = {floats_of(*weight), floats_of(*bias)};
    std::atomic<bool> is_finite = true;
    for_each_row(input.numel() / length, length, [&](int64_t row) {
      const auto [mean, variance] = avx512::moments(from[row], length);
      if (!std::isfinite(variance)) is_finite = false;
      means[row] = mean;
      scales[row] = 1 / std::sqrt(variance + static_cast<float>(eps));
      avx512::normalize(from[row], to[row], length, mean, scales[row], affine[0], affine[1]);
    });
    if (is_finite) return results;
  }
  return at::cpu::native_layer_norm(input, shape, weight, bias, eps);
}

Tensors batch_norm(const Tensor& input, const MaybeTensor& weight, const MaybeTensor& bias,
                   const MaybeTensor& mean, const MaybeTensor& variance, bool training,
                   double momentum, double eps) {
  const int64_t channels = is_dense(input) && input.dim() > 2 ? input.size(1) : 0;
  const int64_t length = channels > 1 ? input.numel() / input.size(0) / channels : 0;
  if (!enabled() || training || length < kShortestRow || !is_row(weight, channels) ||
      !is_row(bias, channels) || !is_row(mean, channels) || !is_row(variance, channels)) {
    return at::cpu::native_batch_norm(input, weight, bias, mean, variance, training, momentum, eps);
  }
  const Scratch terms(channels, 2);
  const std::array given = {floats_of(*weight), floats_of(*bias), floats_of(*mean),
                            floats_of(*variance)};
  const auto& [weights, biases, means, variances] = given;
  for (int64_t channel = 0; channel < channels; ++channel) {
    terms[channel][0] = weights[channel] / std::sqrt(variances[channel] + static_cast<float>(eps));
    terms[channel][1] = biases[channel] - means[channel] * terms[channel][0];
  }
  Tensor output = empty_floats(input.sizes());
  const Matrix from{floats_of(input), length};
  const Matrix to{floats_of(output), length};
  for_each_row(input.numel() / length, length, [&](int64_t row) {
    const float* const term = terms[row % channels];
    avx512::rescale(from[row], to[row], length, term[0], term[1]);
  });
  return {output, empty_floats({0}), empty_floats({0})};
}

Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding, bool by_frequency,
                 bool sparse) {
  if (enabled() && is_dense(weight) && weight.dim() == 2 && is_dense(indices, at::kLong)) {
    const std::span rows(indices.const_data_ptr<int64_t>(), indices.numel());
    const auto [least, most] = std::ranges::minmax(rows);
    if (least >= 0 && most < weight.size(0)) {
      const int64_t length = weight.size(1);
      at::DimVector shape(indices.sizes());
      shape.push_back(length);
      Tensor output = empty_floats(shape);
      const Matrix from{floats_of(weight), length};
      const Matrix to{floats_of(output), length};
      for_each_row(indices.numel(), length,
                   [&](int64_t row) { avx512::copy(from[rows[row]], to[row], length); });
      return output;
    }
  }
  return at::compositeexplicitautograd::embedding(weight, indices, padding, by_frequency, sparse);
}

}  // namespace

void replace_light_layers(torch::Library& cpu_kernels) {
  cpu_kernels.impl("native_layer_norm", TORCH_FN(layer_norm));
  cpu_kernels.impl("native_batch_norm", TORCH_FN(batch_norm));
  cpu_kernels.impl("embedding", TORCH_FN(embedding));
}

}  // namespace torchc::tuning
