#include "tuning/light_layers.h"

#include <ATen/ATen.h>

#include <atomic>

#include "tuning/blocks.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kElementsForThread = 1 << 14;
constexpr int64_t kShortestRow = 4 * kLanes;
// The square of this is what the sums in float64 can lose, with float32's digits still whole.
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

bool suits_layer_norm(const Tensor& input, at::IntArrayRef shape, const MaybeTensor& weight,
                      const MaybeTensor& bias, double /*eps*/) {
  const int64_t length = shape.size() == 1 ? shape[0] : 0;
  return length >= kShortestRow && length <= kLongestRow && is_dense(input) && input.dim() > 0 &&
         input.size(-1) == length && is_row(weight, length) && is_row(bias, length);
}

std::optional<ThreeTensors> layer_norm(const Tensor& input, at::IntArrayRef shape,
                                       const MaybeTensor& weight, const MaybeTensor& bias,
                                       double eps) {
  const int64_t length = shape[0];
  at::DimVector one_a_row(input.sizes());
  one_a_row.back() = 1;
  ThreeTensors results{empty_floats(input.sizes()), empty_floats(one_a_row),
                       empty_floats(one_a_row)};
  const Matrix from{floats_of(input), length};
  const Matrix to{floats_of(std::get<0>(results)), length};
  float* const means = floats_of(std::get<1>(results));
  float* const scales = floats_of(std::get<2>(results));
  const std::array affine = {floats_of(*weight), floats_of(*bias)};
  const simd::Routines& simd = routines();
  std::atomic<bool> is_finite = true;
  for_each_row(input.numel() / length, length, [&](int64_t row) {
    const auto [mean, variance] = simd.moments(from[row], length);
    means[row] = static_cast<float>(mean);
    scales[row] = 1 / std::sqrt(static_cast<float>(variance + eps));
    // LibTorch's sum of squares is a float32.
    const auto squares = static_cast<float>(variance * static_cast<double>(length));
    if (!std::isfinite(squares) || !std::isfinite(scales[row])) is_finite = false;
    simd.normalize(from[row], to[row], length, means[row], scales[row], affine[0], affine[1]);
  });
  if (!is_finite) return std::nullopt;
  return results;
}

bool suits_batch_norm(const Tensor& input, const MaybeTensor& weight, const MaybeTensor& bias,
                      const MaybeTensor& mean, const MaybeTensor& variance, bool training,
                      double /*momentum*/, double /*eps*/) {
  const int64_t channels = !training && is_dense(input) && input.dim() > 2 ? input.size(1) : 0;
  return channels > 1 && input.numel() / input.size(0) / channels >= kShortestRow &&
         is_row(weight, channels) && is_row(bias, channels) && is_row(mean, channels) &&
         is_row(variance, channels);
}

std::optional<ThreeTensors> batch_norm(const Tensor& input, const MaybeTensor& weight,
                                       const MaybeTensor& bias, const MaybeTensor& mean,
                                       const MaybeTensor& variance, bool /*training*/,
                                       double /*momentum*/, double eps) {
  const int64_t channels = input.size(1);
  const int64_t length = input.numel() / input.size(0) / channels;
  const Scratch terms(channels, 2);
  const std::array given = {floats_of(*weight), floats_of(*bias), floats_of(*mean),
                            floats_of(*variance)};
  const auto& [weights, biases, means, variances] = given;
  for (int64_t channel = 0; channel < channels; ++channel) {
    terms[channel][0] = weights[channel] / std::sqrt(variances[channel] + static_cast<float>(eps));
    terms[channel][1] = biases[channel] - means[channel] * terms[channel][0];
  }
  const simd::Routines& simd = routines();
  if (!simd.is_finite(terms.data, 2 * channels)) return std::nullopt;
  Tensor output = empty_floats(input.sizes());
  const Matrix from{floats_of(input), length};
  const Matrix to{floats_of(output), length};
  for_each_row(input.numel() / length, length, [&](int64_t row) {
    const float* const term = terms[row % channels];
    simd.rescale(from[row], to[row], length, term[0], term[1]);
  });
  return ThreeTensors(output, empty_floats({0}), empty_floats({0}));
}

std::span<const int64_t> rows_of(const Tensor& indices) {
  return {indices.const_data_ptr<int64_t>(), static_cast<size_t>(indices.numel())};
}

bool suits_embedding(const Tensor& weight, const Tensor& indices, int64_t /*padding*/,
                     bool /*by_frequency*/, bool /*sparse*/) {
  if (!is_dense(weight) || weight.dim() != 2 || !is_dense(indices, at::kLong)) return false;
  const auto [least, most] = std::ranges::minmax(rows_of(indices));
  return least >= 0 && most < weight.size(0);
}

std::optional<Tensor> embedding(const Tensor& weight, const Tensor& indices, int64_t /*padding*/,
                                bool /*by_frequency*/, bool /*sparse*/) {
  const std::span rows = rows_of(indices);
  const int64_t length = weight.size(1);
  at::DimVector shape(indices.sizes());
  shape.push_back(length);
  Tensor output = empty_floats(shape);
  const Matrix from{floats_of(weight), length};
  const Matrix to{floats_of(output), length};
  const auto copy = routines().copy;
  for_each_row(indices.numel(), length,
               [&](int64_t row) { copy(from.from(rows[row]), to.from(row), 1, length); });
  return output;
}

}  // namespace

constinit decltype(kLayerNorm) kLayerNorm{"layer_norm", suits_layer_norm, layer_norm};
constinit decltype(kBatchNorm) kBatchNorm{"batch_norm", suits_batch_norm, batch_norm};
constinit decltype(kEmbedding) kEmbedding{"embedding", suits_embedding, embedding};

}  // namespace torchc::tuning
