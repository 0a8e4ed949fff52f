#include "nn/functional/sync_batch_norm.h"

#include <ATen/OpMathType.h>
#include <torch/csrc/autograd/custom_function.h>

#include "distributed/process_group.h"

namespace torchc::functional {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Ranks : torch::CustomClassHolder {
  std::shared_ptr<distributed::ProcessGroup> group;
};

// Every rank's result depends on every rank's part, so the gradients are summed likewise.
struct SumOverRanks : torch::autograd::Function<SumOverRanks> {
  static Tensor forward(AutogradContext* context, const Tensor& part,
                        const c10::intrusive_ptr<Ranks>& ranks) {
    context->saved_data["ranks"] = c10::IValue::make_capsule(ranks);
    Tensor total = part.clone(at::MemoryFormat::Contiguous);
    ranks->group->all_reduce(total, "sum");
    return total;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto ranks =
        c10::static_intrusive_pointer_cast<Ranks>(context->saved_data["ranks"].toCapsule());
    return {apply(gradients[0], ranks), Tensor()};
  }
};

}  // namespace

Tensor sync_batch_norm(const Tensor& input, const MaybeTensor& running_mean,
                       const MaybeTensor& running_var, const MaybeTensor& weight,
                       const MaybeTensor& bias, double momentum, double eps,
                       const Value& process_group) {
  require_rank("input", input, 2, INT64_MAX);
  const int64_t channels = input.size(1);
  for (const MaybeTensor& per_channel : {running_mean, running_var, weight, bias}) {
    if (per_channel) require_shape("a weight or statistic", *per_channel, channels);
  }
  const auto ranks = c10::make_intrusive<Ranks>();
  ranks->group = process_group.to_object<distributed::ProcessGroup>();
  const Tensor planes = input.to(at::toOpMathType(input.scalar_type())).unsqueeze(-1).flatten(2);
  const Tensor own_count = planes.new_full({1}, planes.size(0) * planes.size(2));
  const Tensor sums =
      SumOverRanks::apply(at::cat({planes.sum(at::IntArrayRef{0, 2}), own_count}), ranks);
  const Tensor count = sums[channels].detach();
  if (count.item<double>() < 2) {
    fail(ErrorKind::Value, "expected more than 1 value per channel when training");
  }
  const Tensor mean = sums.narrow(0, 0, channels) / count;
  // A second pass, since a sum of squares would cancel when the mean is large.
  const Tensor centred = planes - mean.unsqueeze(1);
  const Tensor squares = SumOverRanks::apply(centred.square().sum(at::IntArrayRef{0, 2}), ranks);
  if (running_mean) running_mean->mul_(1 - momentum).add_(mean.detach(), momentum);
  if (running_var) running_var->mul_(1 - momentum).add_(squares.detach() / (count - 1), momentum);

  const Tensor scale = (squares / count + eps).rsqrt();
  Tensor output = centred * (weight ? scale * *weight : scale).unsqueeze(1);
  if (bias) output = output + bias->unsqueeze(1);
  return output.reshape(input.sizes()).to(input.scalar_type());
}

}  // namespace torchc::functional
