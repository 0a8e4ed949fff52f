#include "nn/functional/losses.h"

#include <fmt/ranges.h>

#include <numbers>

namespace torchc::functional {
namespace {

using at::Reduction::Mean;
using at::Reduction::None;
using at::Reduction::Sum;

int64_t code(Text reduction) { return choice("reduction", reduction, {"none", "mean", "sum"}); }

Tensor reduced(const Tensor& loss, Text reduction) {
  const int64_t how = code(reduction);
  return how == Mean ? loss.mean() : how == Sum ? loss.sum() : loss;
}

TensorPair broadcast(const Tensor& input, const Tensor& target) {
  if (input.sizes() == target.sizes()) return {input, target};
  TORCH_WARN("the target's shape ", target.sizes(), " differs from the input's ", input.sizes(),
             ", so they are broadcast, which is rarely meant");
  const std::vector<Tensor> both = at::broadcast_tensors({input, target});
  return {both[0], both[1]};
}

Tensor distance_loss(Tensor (*loss)(const Tensor&, const Tensor&, int64_t), const Tensor& input,
                     const Tensor& target, Text reduction, const MaybeTensor& weight) {
  const auto [left, right] = broadcast(input, target);
  if (!weight) return loss(left, right, code(reduction));
  require_shape("weight", *weight, input.sizes());
  const Tensor weighted = loss(left, right, None) * *weight;
  return code(reduction) == Mean ? weighted.sum() / weight->sum() : reduced(weighted, reduction);
}

// Whether `var` has the input's shape, but for at most one dimension of size 1.
bool spreads_over(const Tensor& var, const Tensor& input) {
  if (var.dim() != input.dim()) return false;
  int spread = 0;
  for (int64_t dim = 0; dim < var.dim(); ++dim) {
    if (var.size(dim) != input.size(dim) && (var.size(dim) != 1 || ++spread > 1)) return false;
  }
  return true;
}

void require_margin(double margin) {
  if (margin <= 0) fail(ErrorKind::Value, "margin must be positive, not {}", margin);
}

}  // namespace

Tensor l1_loss(const Tensor& input, const Tensor& target, Text reduction,
               const MaybeTensor& weight) {
  return distance_loss(at::l1_loss, input, target, reduction, weight);
}

Tensor mse_loss(const Tensor& input, const Tensor& target, Text reduction,
                const MaybeTensor& weight) {
  return distance_loss(at::mse_loss, input, target, reduction, weight);
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, Text reduction, double beta) {
  const auto [left, right] = broadcast(input, target);
  return beta == 0 ? at::l1_loss(left, right, code(reduction))
                   : at::smooth_l1_loss(left, right, code(reduction), beta);
}

Tensor huber_loss(const Tensor& input, const Tensor& target, Text reduction, double delta,
                  const MaybeTensor& weight) {
  const auto [left, right] = broadcast(input, target);
  if (!weight) return at::huber_loss(left, right, code(reduction), delta);
  require_shape("weight", *weight, input.sizes());
  return reduced(at::huber_loss(left, right, None, delta) * *weight, reduction);
}

Tensor nll_loss(const Tensor& input, const Tensor& target, const MaybeTensor& weight,
                int64_t ignore_index, Text reduction) {
  return at::nll_loss_nd(input, target, weight, code(reduction), ignore_index);
}

Tensor cross_entropy(const Tensor& input, const Tensor& target, const MaybeTensor& weight,
                     int64_t ignore_index, Text reduction, double label_smoothing) {
  return at::cross_entropy_loss(input, target, weight, code(reduction), ignore_index,
                                label_smoothing);
}

Tensor linear_cross_entropy(const Tensor& input, const Tensor& linear_weight, const Tensor& target,
                            const MaybeTensor& linear_bias, const MaybeTensor& weight,
                            Text reduction, std::optional<int64_t> ignore_index,
                            double label_smoothing) {
  require_rank("linear_weight", linear_weight, 2, INT64_MAX);
  require_rank("input", input, linear_weight.dim() > 2 ? 2 : 1, 2);
  const IntArrayRef outputs = linear_weight.sizes().slice(0, linear_weight.dim() - 1);
  if (linear_bias) require_shape("linear_bias", *linear_bias, outputs);
  const Tensor logits = at::linear(input, linear_weight.flatten(0, -2),
                                   linear_bias ? linear_bias->flatten() : Tensor())
                            .unflatten(-1, outputs);
  if (ignore_index && target.sizes() == logits.sizes()) {
    fail(ErrorKind::Value, "ignore_index does not apply to a target of probabilities");
  }
  return cross_entropy(logits, target, weight, ignore_index.value_or(-100), reduction,
                       label_smoothing);
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const MaybeTensor& weight,
                            Text reduction) {
  require_shape("target", target, input.sizes());
  return at::binary_cross_entropy(input, target, weight ? weight->expand_as(target) : Tensor(),
                                  code(reduction));
}

Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target,
                                        const MaybeTensor& weight, Text reduction,
                                        const MaybeTensor& pos_weight) {
  require_shape("target", target, input.sizes());
  return at::binary_cross_entropy_with_logits(input, target, weight, pos_weight, code(reduction));
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool full,
                        double eps, Text reduction) {
  return at::poisson_nll_loss(input, target, log_input, full, eps, code(reduction));
}

Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Value& var, bool full,
                         double eps, Text reduction) {
  Tensor variance = var.is_tensor() ? var.to_tensor() : at::full_like(input, var.to_float());
  if (variance.lt(0).any().item<bool>()) fail(ErrorKind::Value, "var has negative entries");
  if (variance.dim() == input.dim() - 1 &&
      variance.sizes() == input.sizes().slice(0, variance.dim())) {
    variance = variance.unsqueeze(-1);
  }
  if (!spreads_over(variance, input)) require_shape("var", variance, input.sizes());
  // The floor changes the values, and lets the gradient through.
  variance = variance.clone();
  variance.detach().clamp_min_(eps);
  const Tensor loss = 0.5 * (variance.log() + (input - target).pow(2) / variance);
  return reduced(full ? loss + 0.5 * std::log(2 * std::numbers::pi) : loss, reduction);
}

Tensor kl_div(const Tensor& input, const Tensor& target, Text reduction, bool log_target) {
  if (reduction == "mean") {
    TORCH_WARN("kl_div's reduction 'mean' also divides by the support's size; 'batchmean' is the ",
               "divergence");
  }
  if (reduction != "batchmean") return at::kl_div(input, target, code(reduction), log_target);
  const Tensor total = at::kl_div(input, target, Sum, log_target);
  return input.dim() == 0 ? total : total / input.size(0);
}

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Value& input_lengths,
                const Value& target_lengths, int64_t blank, Text reduction, bool zero_infinity) {
  const auto as_tensor = [](const Value& lengths) {
    return lengths.is_tensor() ? lengths.to_tensor() : at::tensor(lengths.to_ints());
  };
  return at::ctc_loss(log_probs, targets, as_tensor(input_lengths), as_tensor(target_lengths),
                      blank, code(reduction), zero_infinity);
}

Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target, double margin,
                            Text reduction) {
  return at::hinge_embedding_loss(input, target, margin, code(reduction));
}

Tensor soft_margin_loss(const Tensor& input, const Tensor& target, Text reduction) {
  return at::soft_margin_loss(input, target, code(reduction));
}

Tensor multilabel_margin_loss(const Tensor& input, const Tensor& target, Text reduction) {
  return at::multilabel_margin_loss(input, target, code(reduction));
}

Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target,
                                   const MaybeTensor& weight, Text reduction) {
  Tensor loss = -(target * at::log_sigmoid(input) + (1 - target) * at::log_sigmoid(-input));
  if (weight) loss = loss * *weight;
  return reduced(loss.sum(input.dim() - 1) / input.size(-1), reduction);
}

Tensor multi_margin_loss(const Tensor& input, const Tensor& target, int64_t p, double margin,
                         const MaybeTensor& weight, Text reduction) {
  return at::multi_margin_loss(input, target, p, margin, weight, code(reduction));
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           double margin, Text reduction) {
  return at::margin_ranking_loss(input1, input2, target, margin, code(reduction));
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             double margin, Text reduction) {
  return at::cosine_embedding_loss(input1, input2, target, margin, code(reduction));
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin, double p, double eps, bool swap, Text reduction) {
  require_margin(margin);
  return at::triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, code(reduction));
}

Tensor triplet_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                    c10::function_ref<Tensor(const Tensor&, const Tensor&)> distance, double margin,
                    bool swap, Text reduction) {
  require_margin(margin);
  require_rank("positive", positive, anchor.dim(), anchor.dim());
  require_rank("negative", negative, anchor.dim(), anchor.dim());
  const Tensor near = distance(anchor, positive);
  Tensor far = distance(anchor, negative);
  if (swap) far = at::minimum(far, distance(positive, negative));
  return reduced((margin + near - far).clamp_min(0), reduction);
}

Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive,
                                         const Tensor& negative,
                                         const std::shared_ptr<Callback>& distance_function,
                                         double margin, bool swap, Text reduction) {
  const auto distance = [&](const Tensor& from, const Tensor& to) -> Tensor {
    if (!distance_function) return at::pairwise_distance(from, to);
    return distance_function->call({from, to}).to_tensor();
  };
  return triplet_loss(anchor, positive, negative, distance, margin, swap, reduction);
}

}  // namespace torchc::functional
