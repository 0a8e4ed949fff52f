#include "nn/checks.h"

#include <fmt/ranges.h>

#include "print/repr.h"

namespace torchc::nn {
namespace {

bool all_hold(const Value& value, bool (*holds)(double)) {
  if (!value.is_sequence()) return value.is_none() || holds(value.to_float());
  return std::ranges::all_of(value.items(),
                             [&](const Value& item) { return all_hold(item, holds); });
}

}  // namespace

void reject(const Arguments& options, std::string_view name, std::string_view wanted) {
  fail(ErrorKind::Value, "{}: {} must be {}, not {}", options.constructor(), name, wanted,
       print::repr(options[name]));
}

void require(const Arguments& options, std::string_view names, std::string_view wanted,
             bool (*holds)(double)) {
  for (const std::string_view name : words(names)) {
    const Value* value = options.find(name);
    if (value != nullptr && (value->is_string() || !all_hold(*value, holds))) {
      reject(options, name, wanted);
    }
  }
}

void require_positive(const Arguments& options, std::string_view names) {
  require(options, names, "positive", [](double number) { return number > 0; });
}

void require_non_negative(const Arguments& options, std::string_view names) {
  require(options, names, "0 or more", [](double number) { return number >= 0; });
}

void require_nonzero(const Arguments& options, std::string_view names) {
  require(options, names, "a number other than 0",
          [](double number) { return std::abs(number) > 0; });
}

void require_probability(const Arguments& options, std::string_view names) {
  require(options, names, "from 0 to 1", [](double number) { return number >= 0 && number <= 1; });
}

void require_one_of(const Arguments& options, std::string_view name, std::string_view choices) {
  const Value* value = options.find(name);
  const std::vector<std::string_view> all = words(choices);
  if (value != nullptr &&
      (!value->is_string() || std::ranges::count(all, value->to_string()) == 0)) {
    reject(options, name, fmt::format("one of '{}'", fmt::join(all, "', '")));
  }
}

void require_divisible(const Arguments& options, std::string_view names, std::string_view divisor) {
  require_positive(options, divisor);
  const int64_t parts = options[divisor].to_int();
  for (const std::string_view name : words(names)) {
    if (options[name].to_int() % parts != 0) {
      reject(options, name, fmt::format("divisible by {} ({})", divisor, parts));
    }
  }
}

void require_count(const Arguments& options, std::string_view names, size_t count) {
  for (const std::string_view name : words(names)) {
    const Value* value = options.find(name);
    if (value != nullptr && value->is_sequence() && value->items().size() != count) {
      reject(options, name, count == 1 ? "one number" : fmt::format("one number or {}", count));
    }
  }
}

void fill(Arguments& options, std::string_view names, size_t count) {
  require_count(options, names, count);
  for (const std::string_view name : words(names)) {
    const Value* value = options.find(name);
    if (value != nullptr && value->is_number()) {
      options.set(name, Value::tuple(Value::Items(count, *value)));
    }
  }
}

void default_to(Arguments& options, std::string_view names, std::string_view other) {
  for (const std::string_view name : words(names)) {
    if (options[name].is_none()) options.set(name, options[other]);
  }
}

}  // namespace torchc::nn
