#pragma once

#include "nn/functional/common.h"
#include "runtime/callback.h"

namespace torchc::functional {

using Text = std::string_view;

Tensor l1_loss(const Tensor& input, const Tensor& target, Text reduction,
               const MaybeTensor& weight);
Tensor mse_loss(const Tensor& input, const Tensor& target, Text reduction,
                const MaybeTensor& weight);
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, Text reduction, double beta);
Tensor huber_loss(const Tensor& input, const Tensor& target, Text reduction, double delta,
                  const MaybeTensor& weight);
Tensor nll_loss(const Tensor& input, const Tensor& target, const MaybeTensor& weight,
                int64_t ignore_index, Text reduction);
Tensor cross_entropy(const Tensor& input, const Tensor& target, const MaybeTensor& weight,
                     int64_t ignore_index, Text reduction, double label_smoothing);
Tensor linear_cross_entropy(const Tensor& input, const Tensor& linear_weight, const Tensor& target,
                            const MaybeTensor& linear_bias, const MaybeTensor& weight,
                            Text reduction, std::optional<int64_t> ignore_index,
                            double label_smoothing);
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const MaybeTensor& weight,
                            Text reduction);
Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target,
                                        const MaybeTensor& weight, Text reduction,
                                        const MaybeTensor& pos_weight);
Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool full,
                        double eps, Text reduction);
Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Value& var, bool full,
                         double eps, Text reduction);
Tensor kl_div(const Tensor& input, const Tensor& target, Text reduction, bool log_target);
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Value& input_lengths,
                const Value& target_lengths, int64_t blank, Text reduction, bool zero_infinity);
inline Tensor ctc_loss_of_lists(const Tensor& log_probs, const Tensor& targets,
                                IntArrayRef input_lengths, IntArrayRef target_lengths,
                                int64_t blank, Text reduction, bool zero_infinity) {
  return ctc_loss(log_probs, targets, Value::list_of(input_lengths), Value::list_of(target_lengths),
                  blank, reduction, zero_infinity);
}
Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target, double margin,
                            Text reduction);
Tensor soft_margin_loss(const Tensor& input, const Tensor& target, Text reduction);
Tensor multilabel_margin_loss(const Tensor& input, const Tensor& target, Text reduction);
Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target,
                                   const MaybeTensor& weight, Text reduction);
Tensor multi_margin_loss(const Tensor& input, const Tensor& target, int64_t p, double margin,
                         const MaybeTensor& weight, Text reduction);
Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           double margin, Text reduction);
Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             double margin, Text reduction);
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin, double p, double eps, bool swap, Text reduction);
Tensor triplet_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                    c10::function_ref<Tensor(const Tensor&, const Tensor&)> distance, double margin,
                    bool swap, Text reduction);
Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive,
                                         const Tensor& negative,
                                         const std::shared_ptr<Callback>& distance_function,
                                         double margin, bool swap, Text reduction);

}  // namespace torchc::functional
