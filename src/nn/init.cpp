// The arithmetic and the draws keep Python's order, so that a seed gives the same bits.
#include "nn/init.h"

#include <numbers>

#include "nn/functional/common.h"

namespace torchc::init {
namespace {

using functional::choice;
using functional::require_rank;

// The connections into one output (`side` 1), or out of one input (`side` 0).
double fan(const Tensor& tensor, int64_t side) {
  require_rank("tensor", tensor, 2, INT64_MAX);
  return static_cast<double>(tensor.size(side) * c10::multiply_integers(tensor.sizes().slice(2)));
}

double xavier_deviation(const Tensor& tensor, double gain) {
  return gain * std::sqrt(2 / std::max(1.0, fan(tensor, 0) + fan(tensor, 1)));
}

double kaiming_deviation(const Tensor& tensor, double a, std::string_view mode,
                         std::string_view nonlinearity) {
  const double count = fan(tensor, choice("mode", mode, {"fan_out", "fan_in"}));
  return calculate_gain(nonlinearity, a) / std::sqrt(std::max(1.0, count));
}

void uniform_with_deviation(const Tensor& tensor, double deviation, const Source& generator) {
  const double bound = std::numbers::sqrt3 * deviation;
  uniform_(tensor, -bound, bound, generator);
}

bool has_any(const Tensor& mask) { return mask.any().item<bool>(); }

// For a wide interval: draw again whatever fell outside.
Tensor redraw_outliers(const Tensor& like, double mean, double std, double a, double b,
                       const Source& generator) {
  const auto rounded = [&](double bound) { return at::scalar_tensor(bound, like.dtype()).item(); };
  const auto draw = [&] { return at::empty_like(like).normal_(mean, std, generator); };
  Tensor result = draw();
  while (true) {
    const Tensor outside = result.lt(rounded(a)).logical_or(result.gt(rounded(b)));
    if (!has_any(outside)) return result;
    result = at::where(outside, draw(), result);
  }
}

// For a narrow one: draw uniformly, and keep each in proportion to its density.
Tensor reject_by_density(const Tensor& like, double mean, double std, double a, double b,
                         const Source& generator) {
  constexpr int kMaxRounds = 100000;
  const double log_peak = -0.5 * std::pow((std::clamp(mean, a, b) - mean) / std, 2);
  Tensor result = at::empty_like(like);
  Tensor pending = at::ones_like(like, at::kBool);
  for (int round = 0; round < kMaxRounds; ++round) {
    const Tensor drawn = at::empty_like(like).uniform_(a, b, generator);
    result = at::where(pending, drawn, result);
    drawn.sub_(mean).div_(std).pow_(2).mul_(-0.5).sub_(log_peak);
    pending.logical_and_(at::empty_like(like).uniform_(0, 1, generator).log_().gt(drawn));
    if (!has_any(pending)) return result;
  }
  fail(ErrorKind::Value, "the interval from a to b holds too little of the distribution");
}

}  // namespace

double calculate_gain(std::string_view nonlinearity, std::optional<double> param) {
  choice("nonlinearity", nonlinearity,
         {"linear", "conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d",
          "conv_transpose3d", "sigmoid", "tanh", "relu", "leaky_relu", "selu"});
  if (nonlinearity == "tanh") return 5.0 / 3;
  if (nonlinearity == "relu") return std::numbers::sqrt2;
  if (nonlinearity == "selu") return 0.75;
  if (nonlinearity != "leaky_relu") return 1;
  // A statement of its own, so that it is not fused with the sum.
  const double square = std::pow(param.value_or(0.01), 2);
  return std::sqrt(2 / (1 + square));
}

void uniform_(const Tensor& tensor, double a, double b, const Source& generator) {
  const at::NoGradGuard no_grad;
  tensor.uniform_(a, b, generator);
}

void normal_(const Tensor& tensor, double mean, double std, const Source& generator) {
  const at::NoGradGuard no_grad;
  tensor.normal_(mean, std, generator);
}

void trunc_normal_(const Tensor& tensor, double mean, double std, double a, double b,
                   const Source& generator) {
  if (!std::isfinite(mean) || !std::isfinite(std) || std <= 0 || !std::islessequal(a, b)) {
    fail(ErrorKind::Value, "mean must be finite, std positive, and a at most b");
  }
  if (tensor.is_meta()) return;
  const at::NoGradGuard no_grad;
  const auto below = [&](double bound) {
    return (1 + std::erf((bound - mean) / std / std::numbers::sqrt2)) / 2;
  };
  const auto draw = below(b) - below(a) > 0.3 ? redraw_outliers : reject_by_density;
  // Far wider than the density's peak, the interval would have nearly every draw rejected.
  constexpr double kMostWidths = 1e5;
  const double peak_width = std / std::max(1.0, std::abs(std::clamp(mean, a, b) - mean) / std);
  if (draw == reject_by_density && b - a > kMostWidths * peak_width) {
    fail(ErrorKind::Value, "[{}, {}] is too wide to sample, so far from the mean", a, b);
  }
  tensor.copy_(draw(tensor, mean, std, a, b, generator));
}

void constant_(const Tensor& tensor, const at::Scalar& value) {
  const at::NoGradGuard no_grad;
  tensor.fill_(value);
}

void eye_(const Tensor& tensor) {
  require_rank("tensor", tensor, 2, 2);
  const at::NoGradGuard no_grad;
  tensor.zero_().diagonal().fill_(1);
}

void dirac_(const Tensor& tensor, int64_t groups) {
  require_rank("tensor", tensor, 3, 5);
  if (groups <= 0 || tensor.size(0) % groups != 0) {
    fail(ErrorKind::Value, "groups must divide the tensor's first size, {}", tensor.size(0));
  }
  const at::NoGradGuard no_grad;
  Tensor centres = tensor.zero_();
  while (centres.dim() > 2) centres = centres.select(2, centres.size(2) / 2);
  centres.unflatten(0, {groups, tensor.size(0) / groups}).diagonal(0, 1, 2).fill_(1);
}

void xavier_uniform_(const Tensor& tensor, double gain, const Source& generator) {
  uniform_with_deviation(tensor, xavier_deviation(tensor, gain), generator);
}

void xavier_normal_(const Tensor& tensor, double gain, const Source& generator) {
  normal_(tensor, 0, xavier_deviation(tensor, gain), generator);
}

void kaiming_uniform_(const Tensor& tensor, double a, std::string_view mode,
                      std::string_view nonlinearity, const Source& generator) {
  uniform_with_deviation(tensor, kaiming_deviation(tensor, a, mode, nonlinearity), generator);
}

void kaiming_normal_(const Tensor& tensor, double a, std::string_view mode,
                     std::string_view nonlinearity, const Source& generator) {
  normal_(tensor, 0, kaiming_deviation(tensor, a, mode, nonlinearity), generator);
}

void orthogonal_(const Tensor& tensor, double gain, const Source& generator) {
  require_rank("tensor", tensor, 2, INT64_MAX);
  if (tensor.numel() == 0 || tensor.is_meta()) return;
  const at::NoGradGuard no_grad;
  const int64_t rows = tensor.size(0);
  const Tensor drawn = tensor.new_empty({rows, tensor.numel() / rows}).normal_(0, 1, generator);
  const bool wide = rows < drawn.size(1);
  const auto [q, r] = at::linalg_qr(wide ? drawn.t() : drawn);
  // These signs make the result uniform over the orthogonal matrices.
  q.mul_(r.diagonal().sign());
  tensor.copy_((wide ? q.t() : q).reshape(tensor.sizes())).mul_(gain);
}

void sparse_(const Tensor& tensor, double sparsity, double std, const Source& generator) {
  require_rank("tensor", tensor, 2, 2);
  if (std::isnan(sparsity) || sparsity < 0 || sparsity > 1) {
    fail(ErrorKind::Value, "sparsity must be from 0 to 1, not {}", sparsity);
  }
  if (tensor.is_meta()) return;
  const at::NoGradGuard no_grad;
  const int64_t rows = tensor.size(0);
  const auto zeros = static_cast<int64_t>(std::ceil(sparsity * static_cast<double>(rows)));
  tensor.normal_(0, std, generator);
  for (int64_t column = 0; column < tensor.size(1); ++column) {
    const Tensor chosen = at::randperm(rows, at::kLong).narrow(0, 0, zeros).to(tensor.device());
    tensor.select(1, column).index_fill_(0, chosen, 0);
  }
}

void weight_and_bias_(const Tensor& weight, const Tensor& bias) {
  const at::NoGradGuard no_grad;
  // The values do not depend on the weight's memory format.
  const Tensor drawn = weight.contiguous();
  kaiming_uniform_(drawn, std::sqrt(5.0), "fan_in", "leaky_relu");
  if (!drawn.is_same(weight)) weight.copy_(drawn);
  const double bound = fan(weight, 1) > 0 ? 1 / std::sqrt(fan(weight, 1)) : 0;
  if (bias.defined()) uniform_(bias, -bound, bound);
}

}  // namespace torchc::init
