#include "amp/grad_scaler.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cfloat>

#include "constructors/amp.h"
#include "optim/clipping.h"
#include "optim/options.h"

namespace torchc::amp {
namespace {

Value checked(std::string_view name, const Value& value) {
  using namespace optim::checks;
  static const Check kScale =
      number("a float32 above 0", [](double x) { return x >= FLT_TRUE_MIN && x <= FLT_MAX; });
  static const Table kChecks = {
      {"init_scale", kScale},
      {"new_scale", kScale},
      {"scale", kScale},
      {"growth_factor", number("a number above 1", [](double x) { return x > 1; })},
      {"backoff_factor", number("a number in (0, 1)", [](double x) { return x > 0 && x < 1; })},
      {"growth_interval", integer(1)},
      {"_growth_tracker", integer(0)},
  };
  return optim::checks::apply(kChecks, "GradScaler", name, value);
}

}  // namespace

std::shared_ptr<GradScaler> make_grad_scaler(const Arguments& arguments) {
  return std::make_shared<GradScaler>(arguments);
}

GradScaler::GradScaler(const Arguments& arguments)
    : Object(kTypeName),
      enabled_(arguments["enabled"].to_bool()),
      settings_(read(Value::dict(optim::entries_of(arguments)), "init_scale")) {}

GradScaler::Settings GradScaler::read(const Value& given, const char* scale_key) {
  const auto get = [&](const char* key) { return checked(key, given.at(key)); };
  return {static_cast<float>(get(scale_key).to_float()), get("growth_factor").to_float(),
          get("backoff_factor").to_float(), get("growth_interval").to_int(),
          given.find("_growth_tracker") != nullptr ? get("_growth_tracker").to_int() : 0};
}

at::Tensor GradScaler::scale(const at::Tensor& outputs) {
  if (!enabled_) return outputs;
  has_scaled_ = true;
  // A tensor, so that a float16 loss is promoted and does not overflow.
  return outputs * at::full({}, settings_.scale, at::device(outputs.device()).dtype(at::kFloat));
}

void GradScaler::unscale(const std::shared_ptr<optim::Optimizer>& optimizer) {
  if (!enabled_) return;
  if (!has_scaled_) fail(ErrorKind::Runtime, "GradScaler: no loss has been scaled yet");
  if (progress_.contains(optimizer)) {
    fail(ErrorKind::Runtime, "GradScaler: these gradients are already unscaled; call update first");
  }
  const at::NoGradGuard no_grad;
  auto lists = optim::gradient_lists(optimizer->parameters());
  for (auto& list : lists) {
    if (list.front().dtype() == at::kHalf) {
      fail(ErrorKind::Value,
           "GradScaler: float16 gradients cannot be unscaled; keep the parameters in float32");
    }
    for (at::Tensor& grad : list) grad = grad.is_complex() ? at::view_as_real(grad) : grad;
  }
  std::vector<at::Tensor> overflows;
  for (const auto& list : lists) {
    const at::TensorOptions options = list.front().options().dtype(at::kFloat);
    at::_amp_foreach_non_finite_check_and_unscale_(list,
                                                   overflows.emplace_back(at::zeros({}, options)),
                                                   at::full({}, 1.0 / settings_.scale, options));
  }
  progress_[optimizer].overflowed = std::ranges::any_of(
      overflows, [](const at::Tensor& found) { return found.item<float>() != 0; });
}

bool GradScaler::step(const std::shared_ptr<optim::Optimizer>& optimizer) {
  if (!enabled_) {
    optimizer->step();
    return true;
  }
  if (!progress_.contains(optimizer)) unscale(optimizer);
  Progress& progress = progress_[optimizer];
  if (progress.stepped) {
    fail(ErrorKind::Runtime, "GradScaler: this optimizer has already stepped; call update first");
  }
  if (progress.overflowed) {
    optimizer->skip_step();
  } else {
    optimizer->step();
  }
  progress.stepped = true;
  return !progress.overflowed;
}

void GradScaler::update(std::optional<double> new_scale) {
  if (!enabled_) return;
  if (new_scale) {
    settings_.scale = static_cast<float>(checked("new_scale", *new_scale).to_float());
  } else if (progress_.empty()) {
    fail(ErrorKind::Runtime, "GradScaler: update must follow step");
  } else if (std::ranges::any_of(progress_, [](auto& entry) { return entry.second.overflowed; })) {
    // From a scale of zero there would be no way back.
    settings_.scale =
        std::max(static_cast<float>(settings_.scale * settings_.backoff_factor), FLT_MIN);
    settings_.good_steps = 0;
  } else if (++settings_.good_steps >= settings_.growth_interval) {
    const double grown = settings_.scale * settings_.growth_factor;
    if (grown <= FLT_MAX) settings_.scale = static_cast<float>(grown);
    settings_.good_steps = 0;
  }
  progress_.clear();
}

Value GradScaler::state_dict() const {
  if (!enabled_) return Value::dict({});
  return Value::dict({{"scale", current_scale()},
                      {"growth_factor", settings_.growth_factor},
                      {"backoff_factor", settings_.backoff_factor},
                      {"growth_interval", settings_.growth_interval},
                      {"_growth_tracker", settings_.good_steps}});
}

void GradScaler::load_state_dict(const Value& saved) {
  if (!enabled_) return;
  if (saved.entries().empty()) {
    fail(ErrorKind::Value, "GradScaler: the state is empty, as that of a disabled scaler is");
  }
  settings_ = read(saved, "scale");
}

}  // namespace torchc::amp
