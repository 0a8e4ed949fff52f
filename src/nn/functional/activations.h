// Activations and dropout.
#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

using MaybeDtype = std::optional<at::ScalarType>;

Tensor threshold(const Tensor& input, const at::Scalar& threshold, const at::Scalar& value,
                 bool inplace);
Tensor relu(const Tensor& input, bool inplace);
Tensor relu6(const Tensor& input, bool inplace);
Tensor selu(const Tensor& input, bool inplace);
Tensor silu(const Tensor& input, bool inplace);
Tensor mish(const Tensor& input, bool inplace);
Tensor hardsigmoid(const Tensor& input, bool inplace);
Tensor hardswish(const Tensor& input, bool inplace);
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
