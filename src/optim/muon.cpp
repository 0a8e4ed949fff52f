#include <ATen/ATen.h>

#include "constructors/optim.h"
#include "optim/options.h"

namespace torchc::optim {
namespace {

constexpr std::array kSlots = {Slot{"momentum_buffer"}};

// Newton-Schulz iterations in bfloat16, which bring every singular value near 1.
at::Tensor orthogonalized(const at::Tensor& matrix, const Arguments& options) {
  const std::vector<double> coefficients = options["ns_coefficients"].to_floats();
  const bool tall = matrix.size(0) > matrix.size(1);
  at::Tensor wide = matrix.to(at::kBFloat16, /*non_blocking=*/false, /*copy=*/true);
  if (tall) wide = wide.t();
  wide.div_(at::linalg_vector_norm(wide).clamp_min_(options["eps"].to_float()));
  for (int64_t step = options["ns_steps"].to_int(); step > 0; --step) {
    const at::Tensor gram = wide.mm(wide.t());
    wide = at::addmm(wide, at::addmm(gram, gram, gram, coefficients[1], coefficients[2]), wide,
                     coefficients[0]);
  }
  return tall ? wide.t() : wide;
}

double shape_factor(const at::Tensor& matrix, const Value& method) {
  const auto rows = static_cast<double>(matrix.size(0));
  const auto columns = static_cast<double>(matrix.size(1));
  if (method == "match_rms_adamw") return 0.2 * std::sqrt(std::max(rows, columns));
  if (method == "spectral_unclamped") return std::sqrt(rows / columns);
  return std::sqrt(std::max(1.0, rows / columns));
}

class MuonOptimizer final : public Optimizer {
 public:
  explicit MuonOptimizer(const Arguments& arguments)
      : Optimizer(arguments, {.slots = kSlots, .complex = false, .only_matrices = true}) {}

 private:
  void update(const Arguments& options, std::span<Parameter* const> stepping) override {
    const double lr = number_of(options["lr"]);
    const double momentum = options["momentum"].to_float();
    for (Parameter* parameter : stepping) {
      prepare_state(traits_, options, *parameter);
      const at::Tensor& param = parameter->tensor;
      const at::Tensor& velocity = parameter->state["momentum_buffer"].to_tensor();
      velocity.lerp_(param.grad(), 1 - momentum);
      const at::Tensor change = orthogonalized(
          is_on(options, "nesterov") ? param.grad().lerp(velocity, momentum) : velocity, options);
      param.mul_(1 - lr * options["weight_decay"].to_float());
      param.add_(change, -lr * shape_factor(param, options["adjust_lr_fn"]));
    }
  }
};

}  // namespace

std::shared_ptr<Optimizer> Muon(const Arguments& arguments) {
  return std::make_shared<MuonOptimizer>(arguments);
}

}  // namespace torchc::optim
