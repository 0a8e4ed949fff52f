#include "optim/options.h"

namespace torchc::optim {
namespace {

checks::Table make_checks() {
  using namespace checks;
  const Check any = any_number();
  const Check size = not_negative();
  const Check beta = number("a number in [0, 1)", [](double x) { return x >= 0 && x < 1; });
  Table table = {
      {"betas", tuple({beta, beta})},
      {"rho", fraction()},
      {"etas", tuple({number("a number in (0, 1)", [](double x) { return x > 0 && x < 1; }),
                      number("a number above 1", [](double x) { return x > 1; })})},
      {"step_sizes", tuple({size, size})},
      {"beta2_decay", number("a number of at most 0", [](double x) { return x <= 0; })},
      {"d", number("a number of at least 1", [](double x) { return x >= 1; })},
      {"ns_coefficients", tuple({any, any, any})},
      {"ns_steps", integer(0, 99)},
      {"adjust_lr_fn", or_none(one_of({"original", "match_rms_adamw", "spectral_unclamped"}))},
      {"max_iter", integer(0, INT32_MAX)},
      {"max_eval", integer(0)},
      {"history_size", integer(1)},
      {"line_search_fn", or_none(one_of({"strong_wolfe"}))},
      {"foreach", or_none(flag())},
      {"fused", or_none(flag())},
      {"Adafactor.eps", tuple({or_none(size), size})},
      {"RMSprop.alpha", fraction()},
      {"lr", number("a finite number of at least 0",
                    [](double x) { return x >= 0 && std::isfinite(x); })},
      {"SparseAdam.lr", positive()},
      {"SparseAdam.eps", positive()},
  };
  for (const char* name : {"eps", "weight_decay", "momentum", "alpha", "lr_decay",
                           "initial_accumulator_value", "momentum_decay"}) {
    table[name] = size;
  }
  for (const char* name : {"dampening", "lambd", "t0", "tolerance_grad", "tolerance_change"}) {
    table[name] = any;
  }
  for (const char* name : {"maximize", "amsgrad", "nesterov", "centered", "capturable",
                           "differentiable", "decoupled_weight_decay"}) {
    table[name] = flag();
  }
  return table;
}

}  // namespace

bool is_on(const Arguments& options, std::string_view name) {
  const Value* value = options.find(name);
  return value != nullptr && value->is_number() && value->to_float() != 0;
}

Value checked_option(std::string_view optimizer, std::string_view name, const Value& value) {
  static const checks::Table kChecks = make_checks();
  const Value checked = checks::apply(kChecks, optimizer, name, value);
  return name == "lr" && value.is_tensor() ? value : checked;
}

void check_combination(const Arguments& options) {
  const std::string& optimizer = options.constructor();
  if (optimizer == "SGD" && is_on(options, "nesterov") &&
      (!is_on(options, "momentum") || is_on(options, "dampening"))) {
    fail(ErrorKind::Value, "SGD: nesterov needs a momentum above 0 and a dampening of 0");
  }
  if (optimizer == "Rprop" &&
      options["step_sizes"].to_floats()[0] > options["step_sizes"].to_floats()[1]) {
    fail(ErrorKind::Value, "Rprop: step_sizes must be the smallest, then the largest");
  }
  for (const char* other : {"foreach", "differentiable"}) {
    if (is_on(options, "fused") && is_on(options, other)) {
      fail(ErrorKind::Value, "{}: fused and {} cannot both be true", optimizer, other);
    }
  }
}

Value::Entries entries_of(const Arguments& named) {
  return {named.named().begin(), named.named().end()};
}

}  // namespace torchc::optim
