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

// Beyond its length, a padded target may hold anything.
void ctc_targets_fit(Call call) {
  const at::Tensor& targets = call[1].tensor();
  if (call[0].tensor().dim() != 3) return;
  const int64_t classes = call[0].tensor().size(2);
  const Integers labels(targets);
  const Integers length_tensor(call[2].tensor());
  const at::DimVector lengths =
      call[2].value().isTensor()
          ? at::DimVector(length_tensor.all().begin(), length_tensor.all().end())
          : call[2].integers();
  std::span<const int64_t> rest = labels.all();
  for (const int64_t length : lengths) {
    const auto used = std::clamp<int64_t>(length, 0, std::ssize(rest));
    for (const int64_t label : rest.first(used)) require_between("a target", label, 0, classes - 1);
    rest = rest.subspan(targets.dim() == 2 ? std::min(targets.size(1), std::ssize(rest)) : used);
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
