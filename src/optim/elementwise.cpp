// Makes an optimizer of each rule in optim/rules.h.
#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "constructors/optim.h"
#include "optim/fused.h"
#include "optim/kernels.h"
#include "optim/options.h"
#include "optim/tensors.h"
#include "runtime/parallel.h"

namespace torchc::optim {
namespace {

// Below this many elements, waking another thread costs more than it saves.
constexpr int64_t kGrain = 16384;

// What a rule is made from. Making one counts the step.
template <class Number>
class Moment {
 public:
  Moment(const Arguments& options, const Batch& batch)
      : new_state(batch.new_state), options_(options), batch_(batch) {
    if constexpr (kOnHost) {
      lr = number_of(options["lr"]);
    } else {
      const at::TensorOptions wide = batch.params.front().options().dtype(at::kDouble);
      const Value& rate = options["lr"];
      lr = rate.is_tensor() ? rate.to_tensor().squeeze().to(wide)
                            : at::full({}, rate.to_float(), wide);
    }
    if (batch.members.front()->state.find(kStep.name) == nullptr) return;
    step = counter(kStep.name) + 1;
    set_counter(kStep.name, step);
  }

  double operator[](std::string_view name) const { return options_[name].to_float(); }
  [[nodiscard]] double item(std::string_view name, size_t index) const {
    return options_[name].items()[index].to_float();
  }
  [[nodiscard]] bool is_on(std::string_view name) const { return optim::is_on(options_, name); }

  [[nodiscard]] Number counter(std::string_view name) const {
    const Parameter& first = *batch_.members.front();
    if constexpr (kOnHost) {
      return read_counter(first, name);
    } else {
      return first.state[name].to_tensor().to(at::kDouble, /*non_blocking=*/false, /*copy=*/true);
    }
  }

  void set_counter(std::string_view name, const Number& number) const {
    for (Parameter* parameter : batch_.members) {
      if constexpr (kOnHost) {
        write_counter(*parameter, name, number);
      } else {
        parameter->state[name].to_tensor().copy_(number.detach());
      }
    }
  }

  Number lr{};
  Number step{};
  bool new_state;

 private:
  static constexpr bool kOnHost = std::is_same_v<Number, double>;

  const Arguments& options_;
  const Batch& batch_;
};

template <class Real, class Rule>
void step_by_kernel(const Rule& rule, const Batch& batch) {
  const auto written = [](const at::Tensor& tensor) {
    tensor.unsafeGetTensorImpl()->bump_version();
    return tensor.mutable_data_ptr<Real>();
  };
  for (size_t index = 0; index < batch.params.size(); ++index) {
    Memory<Real> memory{written(batch.params[index]), batch.grads[index].const_data_ptr<Real>()};
    for (size_t slot = 0; slot < rules::kMostBuffers; ++slot) {
      if (!batch.state[slot].empty()) memory.state[slot] = written(batch.state[slot][index]);
    }
    share_among_threads(batch.params[index], kGrain,
                        [&](size_t begin, size_t end) { run_kernel(rule, memory, begin, end); });
  }
}

template <class Rule>
void step_by_operators(const Rule& rule, const Batch& batch) {
  // Autograd must not keep the originals, which are overwritten at the end.
  const auto operand = [](const std::vector<at::Tensor>& list) {
    return at::GradMode::is_enabled() ? Tensors(list).clone() : Tensors(list);
  };
  Tensors param = operand(batch.params);
  Tensors grad(batch.grads);
  rules::Buffers<Tensors> state;
  for (size_t slot = 0; slot < state.size(); ++slot) state[slot] = operand(batch.state[slot]);
  rule.prepare(param, grad);
  rule.apply(param, grad, state);
  param.write_back(batch.params);
  for (size_t slot = 0; slot < state.size(); ++slot) state[slot].write_back(batch.state[slot]);
}

template <template <class> class Rule>
class Elementwise final : public Optimizer {
 public:
  Elementwise(const Arguments& arguments, FusedStep fused)
      : Optimizer(arguments, Rule<double>::kTraits), fused_(fused) {}

 private:
  void update(const Arguments& options, std::span<Parameter* const> stepping) override {
    for (const Batch& batch : make_batches(traits_, fused_ != nullptr, options, stepping)) {
      if (batch.route == Route::Fused) {
        fused_(options, batch);
      } else if (batch.route == Route::Device) {
        step_by_operators(Rule<at::Tensor>(Moment<at::Tensor>(options, batch)), batch);
      } else {
        step_on_host(Rule<double>(Moment<double>(options, batch)), batch);
      }
      batch.finish(traits_);
    }
  }

  static void step_on_host(const Rule<double>& rule, const Batch& batch) {
    if (batch.route == Route::Foreach) {
      step_by_operators(rule, batch);
    } else if (batch.params.front().dtype() == at::kFloat) {
      step_by_kernel<float>(rule, batch);
    } else {
      step_by_kernel<double>(rule, batch);
    }
  }

  FusedStep fused_;
};

using Made = std::shared_ptr<Optimizer>;

template <template <class> class Rule>
Made make(const Arguments& arguments, FusedStep fused = nullptr) {
  return std::make_shared<Elementwise<Rule>>(arguments, fused);
}

}  // namespace

Made Adadelta(const Arguments& arguments) { return make<rules::Adadelta>(arguments); }
Made Adagrad(const Arguments& arguments) { return make<rules::Adagrad>(arguments, fused_adagrad); }
Made Adam(const Arguments& arguments) { return make<rules::Adam>(arguments, fused_adam); }
Made Adamax(const Arguments& arguments) { return make<rules::Adamax>(arguments); }
Made ASGD(const Arguments& arguments) { return make<rules::ASGD>(arguments); }
Made NAdam(const Arguments& arguments) { return make<rules::NAdam>(arguments); }
Made RAdam(const Arguments& arguments) { return make<rules::RAdam>(arguments); }
Made RMSprop(const Arguments& arguments) { return make<rules::RMSprop>(arguments); }
Made Rprop(const Arguments& arguments) { return make<rules::Rprop>(arguments); }
Made SGD(const Arguments& arguments) { return make<rules::SGD>(arguments, fused_sgd); }
Made SparseAdam(const Arguments& arguments) { return make<rules::SparseAdam>(arguments); }

Made AdamW(const Arguments& arguments) {
  Arguments decoupled = arguments;
  decoupled.set("decoupled_weight_decay", true);
  return Adam(decoupled);
}

}  // namespace torchc::optim
