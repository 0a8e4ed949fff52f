#include "print/options.h"

#include <cmath>
#include <mutex>

namespace torchc::print {
namespace {

// A double has no digits beyond this.
constexpr int64_t kMaxPrecision = 1074;

std::mutex mutex;
PrintOptions shared_options;

PrintOptions profile_named(std::string_view name) {
  if (name == "default") return {};
  if (name == "short") return {.precision = 2, .edge_items = 2};
  if (name == "full") return {.threshold = HUGE_VAL};
  fail(ErrorKind::Value, "profile must be 'default', 'short' or 'full', not '{}'", name);
}

int64_t in_range(int64_t value, int64_t most, const char* name) {
  if (value < 0 || value > most)
    fail(ErrorKind::Value, "{} must be from 0 to {}, not {}", name, most, value);
  return value;
}

}  // namespace

PrintOptions current_options() {
  const std::scoped_lock lock(mutex);
  return shared_options;
}

void set_options(std::optional<int64_t> precision, std::optional<double> threshold,
                 std::optional<int64_t> edgeitems, std::optional<int64_t> linewidth,
                 std::optional<std::string_view> profile, std::optional<bool> sci_mode) {
  const std::scoped_lock lock(mutex);
  PrintOptions next = profile ? profile_named(*profile) : shared_options;
  next.precision = in_range(precision.value_or(next.precision), kMaxPrecision, "precision");
  next.threshold = threshold.value_or(next.threshold);
  next.edge_items = in_range(edgeitems.value_or(next.edge_items), INT32_MAX, "edgeitems");
  next.line_width = in_range(linewidth.value_or(next.line_width), INT64_MAX, "linewidth");
  next.scientific = sci_mode;
  shared_options = next;
}

Value get_options() {
  const PrintOptions options = current_options();
  return Value::dict({{"precision", options.precision},
                      {"threshold", options.threshold},
                      {"edgeitems", options.edge_items},
                      {"linewidth", options.line_width},
                      {"sci_mode", options.scientific}});
}

}  // namespace torchc::print
