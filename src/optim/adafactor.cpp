#include <ATen/ATen.h>

#include "constructors/optim.h"
#include "optim/batch.h"
#include "optim/options.h"

namespace torchc::optim {
namespace {

constexpr std::array kSlots = {kStep, Slot{"row_var", Slot::Shape::Rows},
                               Slot{"col_var", Slot::Shape::Columns},
                               Slot{"variance", Slot::Shape::Unfactored}};

double machine_epsilon(at::ScalarType dtype) {
  if (dtype == at::kDouble) return std::numeric_limits<double>::epsilon();
  if (dtype == at::kFloat) return std::numeric_limits<float>::epsilon();
  if (dtype == at::kHalf) return std::numeric_limits<at::Half>::epsilon();
  return std::numeric_limits<at::BFloat16>::epsilon();
}

double root_mean_square(const at::Tensor& tensor) {
  return at::linalg_vector_norm(tensor).item<double>() / std::sqrt(tensor.numel());
}

// A new tensor, from averages that this gradient has joined with the given weight.
at::Tensor estimate_variance(const Arguments& state, const at::Tensor& grad, double weight,
                             double least) {
  at::Tensor squares = grad * grad;
  if (grad.dim() < 2) return state["variance"].to_tensor().lerp_(squares, weight).clone();
  const at::Tensor& rows = state["row_var"].to_tensor().lerp_(squares.mean(-1, true), weight);
  const at::Tensor& columns = state["col_var"].to_tensor().lerp_(squares.mean(-2, true), weight);
  return at::mul_out(squares, rows / rows.mean(-2, true).clamp_min_(least), columns);
}

class AdafactorOptimizer final : public Optimizer {
 public:
  explicit AdafactorOptimizer(const Arguments& arguments)
      : Optimizer(arguments, {.slots = kSlots, .complex = false}) {}

 private:
  void update(const Arguments& options, std::span<Parameter* const> stepping) override {
    const double lr = number_of(options["lr"]);
    const Value::Items& eps = options["eps"].items();
    for (Parameter* parameter : stepping) {
      prepare_state(traits_, options, *parameter);
      const at::Tensor& param = parameter->tensor;
      const double step = read_counter(*parameter, kStep.name) + 1;
      write_counter(*parameter, kStep.name, step);

      const double rate =
          std::max(eps[1].to_float(), root_mean_square(param)) * std::min(lr, 1 / std::sqrt(step));
      if (is_on(options, "weight_decay")) param.mul_(1 - lr * options["weight_decay"].to_float());
      const double least =
          eps[0].is_none() ? machine_epsilon(param.scalar_type()) : eps[0].to_float();
      const double weight = std::pow(step, options["beta2_decay"].to_float());
      const at::Tensor change = estimate_variance(parameter->state, param.grad(), weight, least);
      change.clamp_min_(least * least).rsqrt_().mul_(param.grad());
      const double excess = std::max(1.0, root_mean_square(change) / options["d"].to_float());
      param.add_(change, (is_on(options, "maximize") ? rate : -rate) / excess);
    }
  }
};

}  // namespace

std::shared_ptr<Optimizer> Adafactor(const Arguments& arguments) {
  Arguments completed = arguments;
  if (arguments["eps"].is_none()) completed.set("eps", Value::tuple({Value(), 1e-3}));
  return std::make_shared<AdafactorOptimizer>(completed);
}

}  // namespace torchc::optim
