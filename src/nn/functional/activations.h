// Activations and dropout.
#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

using MaybeDtype = std::optional<at::ScalarType>;

template <class InPlace, class Fresh, class... Rest>
// NOLINTNEXTLINE(performance-unnecessary-value-param): in-place operators take a `Tensor&`
Tensor either(bool inplace, InPlace in_place, Fresh fresh, Tensor input, const Rest&... rest) {
  return inplace ? in_place(input, rest...) : fresh(input, rest...);
}

template <auto InPlace, auto Fresh>
Tensor with_inplace(const Tensor& input, bool inplace) {
  return either(inplace, InPlace, Fresh, input);
}

Tensor threshold(const Tensor& input, const at::Scalar& threshold, const at::Scalar& value,
                 bool inplace);
inline constexpr auto relu = with_inplace<at::relu_, at::relu>;
inline constexpr auto relu6 = with_inplace<at::relu6_, at::relu6>;
inline constexpr auto selu = with_inplace<at::selu_, at::selu>;
inline constexpr auto silu = with_inplace<at::silu_, at::silu>;
inline constexpr auto mish = with_inplace<at::mish_, at::mish>;
inline constexpr auto hardsigmoid = with_inplace<at::hardsigmoid_, at::hardsigmoid>;
inline constexpr auto hardswish = with_inplace<at::hardswish_, at::hardswish>;
Tensor hardtanh(const Tensor& input, double min_val, double max_val, bool inplace);
Tensor elu(const Tensor& input, double alpha, bool inplace);
Tensor celu(const Tensor& input, double alpha, bool inplace);
Tensor leaky_relu(const Tensor& input, double negative_slope, bool inplace);
Tensor rrelu(const Tensor& input, double lower, double upper, bool training, bool inplace);
Tensor logsigmoid(const Tensor& input);
Tensor tanhshrink(const Tensor& input);
Tensor softsign(const Tensor& input);
Tensor softmax(const Tensor& input, std::optional<int64_t> dim, MaybeDtype dtype);
Tensor softmin(const Tensor& input, std::optional<int64_t> dim, MaybeDtype dtype);
Tensor log_softmax(const Tensor& input, std::optional<int64_t> dim, MaybeDtype dtype);
Tensor gumbel_softmax(const Tensor& logits, double tau, bool hard, int64_t dim);

Tensor dropout(const Tensor& input, double p, bool training, bool inplace);
Tensor alpha_dropout(const Tensor& input, double p, bool training, bool inplace);
Tensor feature_alpha_dropout(const Tensor& input, double p, bool training, bool inplace);
Tensor channel_dropout(size_t dims, const Tensor& input, double p, bool training, bool inplace);

}  // namespace torchc::functional
