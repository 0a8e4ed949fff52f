#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "nn/functional/normalization.h"
#include "nn/tree.h"
#include "nn/utils.h"

namespace torchc::nn {
namespace {

using at::Tensor;

struct WeightNorm final : Reparametrization {
  static constexpr std::string_view kName = "weight_norm";

  WeightNorm(const std::string& name, int64_t kept) : parts{name + "_g", name + "_v"}, dim(kept) {}

  [[nodiscard]] Tensor compute(const Module& owner) const override {
    const auto& [length, direction] = parts;
    return at::_weight_norm(owner.weight(direction), owner.weight(length), dim);
  }

  std::array<std::string, 2> parts;
  int64_t dim;  // -1: the norm of the whole tensor
};

struct SpectralNorm final : Reparametrization {
  static constexpr std::string_view kName = "spectral_norm";

  SpectralNorm(const std::string& name, int64_t rows, int64_t rounds, double least)
      : parts{name + "_orig", name + "_u", name + "_v"},
        dim(rows),
        iterations(rounds),
        eps(least) {}

  [[nodiscard]] Tensor as_matrix(const Tensor& weight) const {
    return weight.movedim(dim, 0).reshape({weight.size(dim), -1});
  }

  [[nodiscard]] Tensor unit(const Tensor& vector) const {
    return functional::normalize(vector, 2, {0}, eps);
  }

  [[nodiscard]] Tensor compute(const Module& owner) const override {
    const auto& [original, u, v] = parts;
    const Tensor weight = owner.weight(original);
    // Copies, since another call may refine the vectors before this one's backward pass.
    return weight / owner.buffer(u).clone().dot(as_matrix(weight).mv(owner.buffer(v).clone()));
  }

  void before_call(const Module& owner) const override {
    if (!owner.is_training()) return;
    const at::NoGradGuard no_grad;
    const auto& [original, u, v] = parts;
    const Tensor matrix = as_matrix(owner.weight(original));
    for (int64_t round = 0; round < iterations; ++round) {
      owner.buffer(v).copy_(unit(matrix.t().mv(owner.buffer(u))));
      owner.buffer(u).copy_(unit(matrix.mv(owner.buffer(v))));
    }
  }

  std::array<std::string, 3> parts;
  int64_t dim;
  int64_t iterations;
  double eps;
};

// The parameter that `parts` are to stand for. Nothing has changed if this fails.
Tensor replaceable(const Module& module, std::string_view name,
                   std::span<const std::string> parts) {
  if (module.own_reparametrizations().find(name) != nullptr) {
    fail(ErrorKind::Value, "the '{}' of {} is normalized already", name, module.class_name());
  }
  const Held* held = module.own_parameters().find(name);
  if (held == nullptr || !held->tensor.defined()) {
    fail(ErrorKind::Key, "{} has no parameter '{}' of its own", module.class_name(), name);
  }
  for (const std::string& part : parts) {
    if (module.find_attribute(part)) {
      fail(ErrorKind::Key, "{} already has a '{}'", module.class_name(), part);
    }
  }
  return held->tensor;
}

template <class Norm>
void remove_norm(Module& module, std::string_view name) {
  const auto* found = module.own_reparametrizations().find(name);
  const auto norm = found != nullptr ? std::dynamic_pointer_cast<const Norm>(*found) : nullptr;
  if (!norm) fail(ErrorKind::Value, "{} has no {} on '{}'", module.class_name(), Norm::kName, name);
  const Tensor weight = Parameter(norm->compute(module));
  for (const std::string& part : norm->parts) module.remove(part);
  module.remove(name);
  module.register_parameter(name, weight);
}

}  // namespace

void weight_norm(const ModulePtr& module, std::string_view name, std::optional<int64_t> dim) {
  const auto norm = std::make_shared<WeightNorm>(std::string(name), dim.value_or(-1));
  const Tensor weight = replaceable(*module, name, norm->parts);
  if (norm->dim != -1) norm->dim = c10::maybe_wrap_dim(norm->dim, weight.dim(), false);
  const Tensor lengths = Parameter(at::norm_except_dim(weight, 2, norm->dim));
  const auto& [length, direction] = norm->parts;
  module->reparametrize(name, norm);
  module->register_parameter(length, lengths);
  module->register_parameter(direction, Parameter(weight));
}

void remove_weight_norm(const ModulePtr& module, std::string_view name) {
  remove_norm<WeightNorm>(*module, name);
}

void spectral_norm(const ModulePtr& module, std::string_view name, int64_t iterations, double eps,
                   std::optional<int64_t> dim) {
  if (iterations < 1) {
    fail(ErrorKind::Value, "n_power_iterations must be at least 1, not {}", iterations);
  }
  if (!(eps >= 0)) fail(ErrorKind::Value, "eps must be at least 0, not {}", eps);
  const int64_t outputs = module->options().constructor().starts_with("ConvTranspose") ? 1 : 0;
  const auto norm =
      std::make_shared<SpectralNorm>(std::string(name), dim.value_or(outputs), iterations, eps);
  const Tensor weight = replaceable(*module, name, norm->parts);
  const Tensor matrix = norm->as_matrix(weight.detach());
  const Tensor left = norm->unit(matrix.new_empty(matrix.size(0)).normal_());
  const Tensor right = norm->unit(matrix.new_empty(matrix.size(1)).normal_());
  const auto& [original, u, v] = norm->parts;
  module->reparametrize(name, norm);
  module->register_parameter(original, weight);
  module->register_buffer(u, left);
  module->register_buffer(v, right);
}

void remove_spectral_norm(const ModulePtr& module, std::string_view name) {
  remove_norm<SpectralNorm>(*module, name);
}

}  // namespace torchc::nn
