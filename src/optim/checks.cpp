#include "optim/checks.h"

#include <fmt/ranges.h>

#include <cmath>

namespace torchc::optim {

double number_of(const Value& value) {
  if (!value.is_tensor()) return value.to_float();
  const at::Tensor& tensor = value.to_tensor();
  if (tensor.numel() != 1) {
    fail(ErrorKind::Value, "expected one number, but got a tensor of {}", tensor.numel());
  }
  return tensor.item<double>();
}

namespace checks {

Value apply(const Table& table, std::string_view owner, std::string_view name, const Value& value) {
  auto check = table.find(fmt::format("{}.{}", owner, name));
  if (check == table.end()) check = table.find(name);
  if (check == table.end()) fail(ErrorKind::Key, "{} has no option '{}'", owner, name);
  return located([&] { return check->second(value); }, "{}: invalid {}", owner, name);
}

Check number(std::string_view wanted, bool (*allows)(double)) {
  return [=](const Value& value) {
    const double given = number_of(value);
    if (!allows(given)) fail(ErrorKind::Value, "expected {}, but got {}", wanted, given);
    return Value(given);
  };
}

Check any_number() {
  return number("a number", [](double x) { return !std::isnan(x); });
}

Check not_negative() {
  return number("a number of at least 0", [](double x) { return x >= 0; });
}

Check positive() {
  return number("a number above 0", [](double x) { return x > 0; });
}

Check fraction() {
  return number("a number in [0, 1]", [](double x) { return x >= 0 && x <= 1; });
}

Check integer(int64_t least, int64_t most) {
  return [=](const Value& value) {
    // Python's states hold such numbers as `0.5 * epochs`.
    const bool is_whole_float = value.kind() == Value::Kind::Float &&
                                std::abs(value.to_float()) < 0x1p53 &&
                                value.to_float() == std::floor(value.to_float());
    const int64_t given = is_whole_float ? static_cast<int64_t>(value.to_float()) : value.to_int();
    if (given < least) fail(ErrorKind::Value, "expected at least {}, but got {}", least, given);
    if (given > most) fail(ErrorKind::Value, "expected at most {}, but got {}", most, given);
    return Value(given);
  };
}

Check flag() {
  return [](const Value& value) { return Value(value.to_bool()); };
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

Check list(const Check& check) {
  return [=](const Value& value) {
    Value::Items items = value.items();
    for (Value& item : items) item = check(item);
    return Value::list(std::move(items));
  };
}

}  // namespace checks
}  // namespace torchc::optim
