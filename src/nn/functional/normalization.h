#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

Tensor batch_norm(const Tensor& input, const MaybeTensor& running_mean,
                  const MaybeTensor& running_var, const MaybeTensor& weight,
                  const MaybeTensor& bias, bool training, double momentum, double eps);
Tensor instance_norm(const Tensor& input, const MaybeTensor& running_mean,
                     const MaybeTensor& running_var, const MaybeTensor& weight,
                     const MaybeTensor& bias, bool use_input_stats, double momentum, double eps);
Tensor group_norm(const Tensor& input, int64_t num_groups, const MaybeTensor& weight,
                  const MaybeTensor& bias, double eps);
Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape, const MaybeTensor& weight,
                  const MaybeTensor& bias, double eps);
Tensor local_response_norm(const Tensor& input, int64_t size, double alpha, double beta, double k);
Tensor normalize(const Tensor& input, double p, IntArrayRef dim, double eps);

}  // namespace torchc::functional
