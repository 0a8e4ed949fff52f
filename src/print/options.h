#pragma once

#include <cstdint>
#include <optional>

#include "runtime/value.h"

namespace torchc::print {

// Python's print options.
struct PrintOptions {
  int64_t precision = 4;
  double threshold = 1000;
  int64_t edge_items = 3;
  int64_t line_width = 80;
  std::optional<bool> scientific;
};

PrintOptions current_options();

void set_options(std::optional<int64_t> precision, std::optional<double> threshold,
                 std::optional<int64_t> edgeitems, std::optional<int64_t> linewidth,
                 std::optional<std::string_view> profile, std::optional<bool> sci_mode);

Value get_options();

}  // namespace torchc::print
