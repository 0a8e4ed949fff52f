#include "nn/functional/activations.h"

namespace torchc::functional {
namespace {

int64_t softmax_dim(const Tensor& input, std::optional<int64_t> dim) {
  if (dim) return *dim;
  TORCH_WARN("softmax without a dim is deprecated; give one");
  return input.dim() <= 1 || input.dim() == 3 ? 0 : 1;
}

double probability(double p) {
  if (std::isnan(p) || p < 0 || p > 1) fail(ErrorKind::Value, "p must be from 0 to 1, not {}", p);
  return p;
}

}  // namespace

Tensor threshold(const Tensor& input, const at::Scalar& threshold, const at::Scalar& value,
                 bool inplace) {
  return either(inplace, at::threshold_, at::threshold, input, threshold, value);
}

Tensor hardtanh(const Tensor& input, double min_val, double max_val, bool inplace) {
  if (min_val > max_val) fail(ErrorKind::Value, "min_val cannot be greater than max_val");
  return either(inplace, at::hardtanh_, at::hardtanh, input, min_val, max_val);
}

Tensor elu(const Tensor& input, double alpha, bool inplace) {
  return either(inplace, at::elu_, at::elu, input, alpha, 1, 1);
}

Tensor celu(const Tensor& input, double alpha, bool inplace) {
  return either(inplace, at::celu_, at::celu, input, alpha);
}

Tensor leaky_relu(const Tensor& input, double negative_slope, bool inplace) {
  return either(inplace, at::leaky_relu_, at::leaky_relu, input, negative_slope);
}

Tensor rrelu(const Tensor& input, double lower, double upper, bool training, bool inplace) {
  return either(inplace, at::rrelu_, at::rrelu, input, lower, upper, training, std::nullopt);
}

Tensor logsigmoid(const Tensor& input) { return at::log_sigmoid(input); }
Tensor tanhshrink(const Tensor& input) { return input - input.tanh(); }
Tensor softsign(const Tensor& input) { return input / (input.abs() + 1); }

Tensor softmax(const Tensor& input, std::optional<int64_t> dim, MaybeDtype dtype) {
  return input.softmax(softmax_dim(input, dim), dtype);
}

Tensor softmin(const Tensor& input, std::optional<int64_t> dim, MaybeDtype dtype) {
  return (-input).softmax(softmax_dim(input, dim), dtype);
}

Tensor log_softmax(const Tensor& input, std::optional<int64_t> dim, MaybeDtype dtype) {
  return input.log_softmax(softmax_dim(input, dim), dtype);
}

Tensor gumbel_softmax(const Tensor& logits, double tau, bool hard, int64_t dim) {
  const Tensor noise = at::empty(logits.sizes(), logits.options()).exponential_().log();
  Tensor soft = ((logits - noise) / tau).softmax(dim);
  if (!hard) return soft;
  const Tensor chosen =
      at::zeros(logits.sizes(), logits.options()).scatter_(dim, soft.argmax(dim, true), 1);
  return chosen - soft.detach() + soft;
}

Tensor dropout(const Tensor& input, double p, bool training, bool inplace) {
  return either(inplace, at::dropout_, at::dropout, input, probability(p), training);
}

Tensor alpha_dropout(const Tensor& input, double p, bool training, bool inplace) {
  return either(inplace, at::alpha_dropout_, at::alpha_dropout, input, probability(p), training);
}

Tensor feature_alpha_dropout(const Tensor& input, double p, bool training, bool inplace) {
  return either(inplace, at::feature_alpha_dropout_, at::feature_alpha_dropout, input,
                probability(p), training);
}

Tensor channel_dropout(size_t dims, const Tensor& input, double p, bool training, bool inplace) {
  if (dims == 1) require_rank("input", input, 2, 3);
  // Python reads a 3-dimensional input to dropout2d as a batch.
  const bool batched = dims == 2 || input.dim() == static_cast<int64_t>(dims) + 2;
  const Tensor output = either(inplace, at::feature_dropout_, at::feature_dropout,
                               batched ? input : input.unsqueeze(0), probability(p), training);
  return inplace ? input : batched ? output : output.squeeze(0);
}

}  // namespace torchc::functional
