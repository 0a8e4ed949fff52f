#include <ATen/core/Reduction.h>
#include <ATen/native/Resize.h>
#include <c10/util/accumulate.h>

#include <algorithm>

#include "preconditions/checks.h"

namespace torchc::preconditions {
namespace {

constexpr int64_t kAnyRank = std::numeric_limits<int64_t>::max();

void require_one_a_channel(const at::Tensor& input, Call vectors, bool needed) {
  for (const Argument& vector : vectors) {
    if (needed || vector.given()) require_count(vector, input.size(1));
  }
}

at::DimVector linear_output_shape(const Argument& weight, at::IntArrayRef input) {
  require_rank(weight, 2, 2);
  have_elements({&weight, 1});
  require(!input.empty() && input.back() == weight.tensor().size(1),
          "the input's last dimension must have the size {}", weight.tensor().size(1));
  at::DimVector shape(input);
  shape.back() = weight.tensor().size(0);
  return shape;
}

at::DimVector lengths_in(const Argument& lengths) {
  if (!lengths.value().isTensor()) return lengths.integers();
  const Integers numbers(lengths.tensor());
  return {numbers.all().begin(), numbers.all().end()};
}

// Each index names a row of the weight, and its entry in `offset2bag` a row of the gradient.
void require_bags(const Argument& grad, const Argument& indices, const Argument& offset2bag,
                  int64_t weights) {
  require_rank(grad, 2, 2);
  require_all_between(indices, 0, std::max<int64_t>(weights, 0) - 1);
  if (offset2bag.tensor().numel() == 0) return;
  require_shape(offset2bag, {indices.tensor().numel()});
  require_all_between(offset2bag, 0, grad.tensor().size(0) - 1);
}

}  // namespace

void batch_norm_fits(Call call) {
  require_rank(call[0], 2, kAnyRank);
  const bool evaluating = call[1].given() && !call[1].flag();
  require_one_a_channel(call[0].tensor(), call.subspan(2, 2), evaluating);
  require_one_a_channel(call[0].tensor(), call.subspan(4), false);
}

void batch_norm_gradient_fits(Call call) {
  const at::Tensor& input = call[1].tensor();
  require_rank(call[1], 2, kAnyRank);
  have_elements(call.subspan(1, 1));
  require_shape(call[0], input.sizes());
  require_one_a_channel(input, call.subspan(3, 1), false);
  // Training uses the statistics that it saved, and evaluation the running ones.
  require_one_a_channel(input, call.subspan(call[2].flag() ? 6 : 4, 2), true);
}

void layer_norm_gradient_fits(Call call) {
  if (!is_readable(call[1].tensor())) return;
  const at::IntArrayRef shape = call[1].tensor().sizes();
  require_shape(call[0], shape);
  const size_t normalized = std::min(call[2].integers().size(), shape.size());
  const int64_t rows = c10::multiply_integers(shape.slice(0, shape.size() - normalized));
  for (const Argument& statistic : call.subspan(3)) require_count(statistic, rows);
  made_contiguous(call.subspan(3));
}

void bag_offsets_fit(Call call) {
  constexpr int64_t kSum = 0;
  const int64_t count = call[0].tensor().numel();
  constexpr int64_t kMax = 2;
  require_rank(call[0], 1, count > 0 && call[2].integer() != kMax ? 2 : 1);
  require_rank(call[1], 1, 1);
  require(call[1].tensor().numel() > 0 || count == 0 || call[2].integer() == kSum,
          "there are indices, but no offsets");
  require(!call[3].flag() || call[1].tensor().numel() > (count > 0 ? 1 : 0),
          "offsets must hold the start of a bag, and the last offset");
  const Integers offsets(call[1].tensor());
  require(std::ranges::is_sorted(offsets.all()), "offsets must not decrease");
}

void counted_indices_fit(Call call) {
  if (call[2].flag()) require_all_between(call[0], 0, std::max<int64_t>(call[1].integer(), 0) - 1);
}

void bag_gradient_fits(Call call) {
  constexpr int64_t kMean = 1;
  constexpr int64_t kMax = 2;
  // For a maximum, the kernel uses only operators that check their indices.
  if (call[5].integer() == kMax) return;
  require_count(call[2], call[1].tensor().numel());
  require_bags(call[0], call[1], call[2], call[4].integer());
  if (call[5].integer() != kMean) return;
  require_rank(call[3], 1, 1);
  require_all_between(call[2], 0, call[3].tensor().size(0) - 1);
  made_contiguous(call.subspan(3, 1));
}

void bag_weights_gradient_fits(Call call) {
  require_rank(call[3], 2, 2);
  require_bags(call[0], call[1], call[2], call[3].tensor().size(0));
  const int64_t count = call[1].tensor().numel();
  if (call[2].tensor().numel() > 0 || count == 0 || !is_readable(call[4].tensor())) return;
  // The kernel works `offset2bag` out, with a bag for each offset that lies among the indices.
  const Integers offsets(call[4].tensor());
  const auto bags = std::ranges::count_if(offsets.all(), [&](int64_t at) { return at < count; });
  require(std::ranges::count(offsets.all(), 0) > 0 && bags <= call[0].tensor().size(0),
          "offsets must start at 0, and must make no more than {} bags", call[0].tensor().size(0));
}

// Beyond its length, a padded target may hold anything.
void ctc_targets_fit(Call call) {
  const at::Tensor& targets = call[1].tensor();
  if (call[0].tensor().dim() != 3) return;
  const int64_t classes = call[0].tensor().size(2);
  const Integers labels(targets);
  std::span<const int64_t> rest = labels.all();
  for (const int64_t length : lengths_in(call[2])) {
    const auto used = std::clamp<int64_t>(length, 0, std::ssize(rest));
    for (const int64_t label : rest.first(used)) require_between("a target", label, 0, classes - 1);
    rest = rest.subspan(targets.dim() == 2 ? std::min(targets.size(1), std::ssize(rest)) : used);
  }
}

// The forward kernel has checked the lengths, but those in tensors may have changed since.
void ctc_lengths_fit(Call call) {
  if (!is_readable(call[0].tensor())) return;
  const at::Tensor& targets = call[1].tensor();
  const at::Tensor& alpha = call[0].tensor();  // batch, steps, 2 * the longest target + 1
  require_rank(call[0], 3, 3);
  require_rank(call[1], 1, 2);
  const at::DimVector inputs = lengths_in(call[2]);
  const at::DimVector labels = lengths_in(call[3]);
  require(std::ssize(inputs) == alpha.size(0) && std::ssize(labels) == alpha.size(0),
          "there must be {} lengths of each kind", alpha.size(0));
  for (const int64_t length : inputs) require_between(call[2].name(), length, 0, alpha.size(1));
  const int64_t longest = std::min(alpha.size(2) / 2, targets.size(-1));
  for (const int64_t length : labels) require_between(call[3].name(), length, 0, longest);
  require(targets.dim() == 2 || c10::sum_integers(labels) <= targets.size(0),
          "the sum of target_lengths must be at most {}", targets.size(0));
}

// As an index error, which is what LibTorch raises where it does check.
void class_targets_fit(Call call) {
  const at::Tensor& scores = call[0].tensor();
  if (scores.dim() == 0) return;
  const int64_t classes = scores.size(scores.dim() == 1 ? 0 : 1);
  if (are_surely_between(call[1].tensor(), 0, classes - 1)) return;
  const Integers targets(call[1].tensor());
  for (const int64_t target : targets.all()) {
    TORCH_CHECK_INDEX(target == call[2].integer() || (target >= 0 && target < classes), "Target ",
                      target, " is out of bounds.");
  }
}

void loss_gradient_is_there(Call call) {
  if (call[2].integer() != at::Reduction::None || call[1].tensor().numel() > 0)
    have_elements(call.first(1));
}

void unbatched_target_is_there(Call call) {
  if (call[0].tensor().dim() == 1) have_elements(call.subspan(1));
}

void loss_is_not_integral(Call call) {
  require(std::ranges::any_of(
              call, [](const Argument& operand) { return operand.tensor().is_floating_point(); }),
          "the operands must have a floating dtype");
}

// In training the kernel writes `noise` and `out` from end to end, whatever their size and strides.
void rrelu_has_room(Call call) {
  if (!call[2].flag() || !is_readable(call[0].tensor())) return;
  are_strided(call);
  const at::Tensor& noise = call[1].tensor();
  require(noise.is_non_overlapping_and_dense(), "noise must be dense");
  if (call[3].given()) at::native::resize_output(call[3].tensor(), call[0].tensor().sizes());
}

void recurrent_stack_fits(Call call) {
  const auto weights = static_cast<int64_t>(call[0].length());
  const int64_t each = int64_t{call[2].flag() ? 4 : 2} * (call[3].flag() ? 2 : 1);
  require(call[1].integer() >= 1 && call[1].integer() <= weights / each,
          "{} params do not make {} layers", weights, call[1].integer());
  const int64_t rank = call[4].given() ? 2 : 3;
  require_rank(call[5], rank, rank);
  if (call[6].value().isList()) {
    for (const c10::IValue& state : call[6].value().toListRef()) {
      require(state.toTensor().dim() == 3, "each tensor of hx must have 3 dimensions");
    }
  }
  if (!call[4].given()) return;
  require_rank(call[4], 1, 1);
  have_elements(call.subspan(4, 1));
  require(call[4].tensor().is_contiguous(), "batch_sizes must be contiguous");
}

void state_is_a_pair(Call call) {
  require(call[0].length() == 2, "hx must hold two tensors, not {}", call[0].length());
}

void onednn_linear_fits(Call call) {
  linear_output_shape(call[0], call[1].tensor().sizes());
  if (call[2].given()) require_count(call[2], call[0].tensor().size(0));
}

void onednn_linear_gradient_fits(Call call) {
  const at::DimVector input =
      call[1].value().isTensor() ? at::DimVector(call[1].tensor().sizes()) : call[1].integers();
  require_shape(call[2], linear_output_shape(call[0], input));
}

void onednn_lstm_fits(Call call) {
  constexpr int64_t kLstm = 2;
  constexpr int64_t kGates = 4;
  require_rank(call[0], 3, 3);
  have_elements(call.first(1));
  require(call[1].integer() == kLstm, "mode must be {}, for an LSTM", kLstm);
  are_modest(call.subspan(2, 1));
  const int64_t hidden = call[2].integer();
  const at::Tensor& input = call[0].tensor();
  require_shape(call[4], {kGates * hidden, input.size(2)});
  require_shape(call[5], {kGates * hidden, hidden});
  if (call[3].flag()) {
    for (const Argument& bias : call.subspan(6, 2)) require_count(bias, kGates * hidden);
  }
  for (const Argument& state : call.subspan(8)) require_count(state, input.size(1) * hidden);
}

}  // namespace torchc::preconditions
