#include "nn/functional/normalization.h"

#include <fmt/ranges.h>

namespace torchc::functional {
namespace {

bool use_cudnn() { return at::globalContext().userEnabledCuDNN(); }

// Statistics are taken over the spatial dimensions, `times` over.
void require_several_values(const Tensor& input, int64_t times) {
  if (input.dim() >= 2 && times * c10::multiply_integers(input.sizes().slice(2)) == 1) {
    fail(ErrorKind::Value,
         "expected more than 1 value per channel when training, not an input [{}]",
         fmt::join(input.sizes(), ", "));
  }
}

}  // namespace

Tensor batch_norm(const Tensor& input, const MaybeTensor& running_mean,
                  const MaybeTensor& running_var, const MaybeTensor& weight,
                  const MaybeTensor& bias, bool training, double momentum, double eps) {
  require_rank("input", input, input.numel() == 0 ? 1 : 2, INT64_MAX);
  if (training) require_several_values(input, input.size(0));
  if (eps < 0 || (training && eps == 0))
    fail(ErrorKind::Value, "eps must be positive, not {}", eps);
  return at::batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps,
                        use_cudnn());
}

Tensor instance_norm(const Tensor& input, const MaybeTensor& running_mean,
                     const MaybeTensor& running_var, const MaybeTensor& weight,
                     const MaybeTensor& bias, bool use_input_stats, double momentum, double eps) {
  require_rank("input", input, 2, INT64_MAX);
  if (use_input_stats) require_several_values(input, 1);
  return at::instance_norm(input, weight, bias, running_mean, running_var, use_input_stats,
                           momentum, eps, use_cudnn());
}

Tensor group_norm(const Tensor& input, int64_t num_groups, const MaybeTensor& weight,
                  const MaybeTensor& bias, double eps) {
  require_rank("input", input, 2, INT64_MAX);
  if (num_groups <= 0) fail(ErrorKind::Value, "num_groups must be positive, not {}", num_groups);
  require_several_values(input, input.size(0) * input.size(1) / num_groups);
  return at::group_norm(input, num_groups, weight, bias, eps, use_cudnn());
}

Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape, const MaybeTensor& weight,
                  const MaybeTensor& bias, double eps) {
  return at::layer_norm(input, normalized_shape, weight, bias, eps, use_cudnn());
}

Tensor local_response_norm(const Tensor& input, int64_t size, double alpha, double beta, double k) {
  require_rank("input", input, 3, INT64_MAX);
  if (size <= 0) fail(ErrorKind::Value, "size must be positive, not {}", size);
  if (input.numel() == 0) return input;
  // As an image whose rows are the channels.
  const Tensor squares = (input * input).reshape({input.size(0), 1, input.size(1), -1});
  const Tensor padded = at::constant_pad_nd(squares, {0, 0, size / 2, (size - 1) / 2});
  const Tensor mean = at::avg_pool2d(padded, {size, 1}, 1).view(input.sizes());
  return input / mean.mul(alpha).add(k).pow(beta);
}

Tensor normalize(const Tensor& input, double p, IntArrayRef dim, double eps) {
  return input / at::linalg_vector_norm(input, p, dim, true).clamp_min(eps);
}

}  // namespace torchc::functional
