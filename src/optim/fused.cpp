#include "optim/fused.h"

#include <ATen/ATen.h>

#include "optim/options.h"

namespace torchc::optim {
namespace {

// The operators read each count as a float32.
std::vector<at::Tensor> counted_steps(const Batch& batch) {
  std::vector<at::Tensor> steps;
  for (Parameter* parameter : batch.members) {
    const at::Tensor& step = parameter->state[kStep.name].to_tensor();
    if (step.dtype() != at::kFloat) parameter->state.set(kStep.name, step.to(at::kFloat));
    steps.push_back(parameter->state[kStep.name].to_tensor());
  }
  at::_foreach_add_(steps, 1);
  return steps;
}

// A rate that is a tensor stays one, so that a captured graph reads it anew.
template <class Step>
void with_lr(const Arguments& options, const Batch& batch, Step step) {
  const Value& lr = options["lr"];
  if (lr.is_tensor()) {
    const at::Device device = batch.params.front().device();
    const at::Tensor& rate = lr.to_tensor();
    step(rate.is_cpu() ? rate : rate.to(device, at::kFloat));
  } else {
    step(lr.to_float());
  }
  for (const at::Tensor& param : batch.params) param.unsafeGetTensorImpl()->bump_version();
}

}  // namespace

void fused_adagrad(const Arguments& options, const Batch& batch) {
  with_lr(options, batch, [&](const auto& lr) {
    at::_fused_adagrad_(batch.params, batch.grads, batch.state[0], counted_steps(batch), lr,
                        options["lr_decay"].to_float(), options["weight_decay"].to_float(),
                        options["eps"].to_float(), is_on(options, "maximize"));
  });
}

void fused_adam(const Arguments& options, const Batch& batch) {
  const std::vector<double> betas = options["betas"].to_floats();
  const auto call = [&](const auto&... operands) {
    if (is_on(options, "decoupled_weight_decay")) {
      at::_fused_adamw_(operands...);
    } else {
      at::_fused_adam_(operands...);
    }
  };
  with_lr(options, batch, [&](const auto& lr) {
    call(batch.params, batch.grads, batch.state[0], batch.state[1], batch.state[2],
         counted_steps(batch), lr, betas[0], betas[1], options["weight_decay"].to_float(),
         options["eps"].to_float(), is_on(options, "amsgrad"), is_on(options, "maximize"));
  });
}

void fused_sgd(const Arguments& options, const Batch& batch) {
  with_lr(options, batch, [&](const auto& lr) {
    at::_fused_sgd_(batch.params, batch.grads, batch.state[0], options["weight_decay"].to_float(),
                    options["momentum"].to_float(), lr, options["dampening"].to_float(),
                    is_on(options, "nesterov"), is_on(options, "maximize"), batch.new_state);
  });
}

}  // namespace torchc::optim
