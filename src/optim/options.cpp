#include "optim/options.h"

#include <fmt/ranges.h>

#include <cmath>
#include <functional>
#include <map>

namespace torchc::optim {
namespace {

using Check = std::function<Value(const Value&)>;

// The tests are written so that NaN fails them.
Check number(std::string_view wanted, bool (*allows)(double)) {
  return [=](const Value& value) {
    const double given = number_of(value);
    if (!allows(given)) fail(ErrorKind::Value, "expected {}, but got {}", wanted, given);
    return Value(given);
  };
}

Check integer(int64_t least, int64_t most = INT32_MAX) {
  return [=](const Value& value) {
    const int64_t given = value.to_int();
    if (given < least || given > most) {
      fail(ErrorKind::Value, "expected an int from {} to {}, but got {}", least, most, given);
    }
    return Value(given);
  };
}

Check or_none(const Check& check) {
  return [=](const Value& value) { return value.is_none() ? value : check(value); };
}

Check tuple(const std::vector<Check>& checks) {
  return [=](const Value& value) {
    Value::Items items = value.items();
    if (items.size() != checks.size()) {
      fail(ErrorKind::Value, "expected {} items, but got {}", checks.size(), items.size());
    }
    for (size_t index = 0; index < items.size(); ++index)
      items[index] = checks[index](items[index]);
    return Value::tuple(std::move(items));
  };
}

Check one_of(const std::vector<std::string>& names) {
  return [=](const Value& value) {
    if (std::ranges::count(names, value.to_string()) == 0) {
      fail(ErrorKind::Value, "expected '{}', but got '{}'", fmt::join(names, "' or '"),
           value.to_string());
    }
    return value;
  };
}

// `Optimizer.option` comes before `option`.
std::map<std::string, Check, std::less<>> make_checks() {
  const Check any = number("a number", [](double x) { return !std::isnan(x); });
  const Check size = number("a number of at least 0", [](double x) { return x >= 0; });
  const Check positive = number("a number above 0", [](double x) { return x > 0; });
  const Check beta = number("a number in [0, 1)", [](double x) { return x >= 0 && x < 1; });
  const Check flag = [](const Value& value) { return Value(value.to_bool()); };
  std::map<std::string, Check, std::less<>> checks = {
      {"betas", tuple({beta, beta})},
      {"rho", number("a number in [0, 1]", [](double x) { return x >= 0 && x <= 1; })},
      {"etas", tuple({number("a number in (0, 1)", [](double x) { return x > 0 && x < 1; }),
                      number("a number above 1", [](double x) { return x > 1; })})},
      {"step_sizes", tuple({size, size})},
      {"beta2_decay", number("a number of at most 0", [](double x) { return x <= 0; })},
      {"d", number("a number of at least 1", [](double x) { return x >= 1; })},
      {"ns_coefficients", tuple({any, any, any})},
      {"ns_steps", integer(0, 99)},
      {"adjust_lr_fn", or_none(one_of({"original", "match_rms_adamw", "spectral_unclamped"}))},
      {"max_iter", integer(0)},
      {"max_eval", integer(0)},
      {"history_size", integer(1)},
      {"line_search_fn", or_none(one_of({"strong_wolfe"}))},
      {"foreach", or_none(flag)},
      {"fused", or_none(flag)},
      {"Adafactor.eps", tuple({or_none(size), size})},
      {"SparseAdam.lr", positive},
      {"SparseAdam.eps", positive},
  };
  for (const char* name : {"lr", "eps", "weight_decay", "momentum", "alpha", "lr_decay",
                           "initial_accumulator_value", "momentum_decay"}) {
    checks[name] = size;
  }
  for (const char* name : {"dampening", "lambd", "t0", "tolerance_grad", "tolerance_change"}) {
    checks[name] = any;
  }
  for (const char* name : {"maximize", "amsgrad", "nesterov", "centered", "capturable",
                           "differentiable", "decoupled_weight_decay"}) {
    checks[name] = flag;
  }
  return checks;
}

}  // namespace

double number_of(const Value& value) {
  if (!value.is_tensor()) return value.to_float();
  const at::Tensor& tensor = value.to_tensor();
  if (tensor.numel() != 1) {
    fail(ErrorKind::Value, "expected one number, but got a tensor of {}", tensor.numel());
  }
  return tensor.item<double>();
}

bool is_on(const Arguments& options, std::string_view name) {
  const Value* value = options.find(name);
  return value != nullptr && value->is_number() && value->to_float() != 0;
}

Value checked_option(std::string_view optimizer, std::string_view name, const Value& value) {
  static const auto kChecks = make_checks();
  auto check = kChecks.find(fmt::format("{}.{}", optimizer, name));
  if (check == kChecks.end()) check = kChecks.find(name);
  try {
    const Value checked = check->second(value);
    return name == "lr" && value.is_tensor() ? value : checked;
  } catch (const Error& error) {
    fail(error.kind(), "{}: invalid {}: {}", optimizer, name, error.what());
  }
}

void check_combination(const Arguments& options) {
  const std::string& optimizer = options.constructor();
  if (optimizer == "SGD" && is_on(options, "nesterov") &&
      (!is_on(options, "momentum") || is_on(options, "dampening"))) {
    fail(ErrorKind::Value, "SGD: nesterov needs a momentum above 0 and a dampening of 0");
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
