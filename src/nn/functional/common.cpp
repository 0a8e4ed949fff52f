#include "nn/functional/common.h"

#include <fmt/ranges.h>

namespace torchc::functional {

int64_t choice(std::string_view name, std::string_view given,
               c10::ArrayRef<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, given);
  if (found == choices.end()) {
    fail(ErrorKind::Value, "{} must be one of '{}', not '{}'", name, fmt::join(choices, "', '"),
         given);
  }
  return found - choices.begin();
}

Ints scaled_sizes(const Tensor& input, c10::ArrayRef<double> factors) {
  constexpr double kLargest = 0x1p62;
  Ints sizes;
  auto dim = -static_cast<int64_t>(factors.size());
  for (const double factor : factors) {
    const double size = static_cast<double>(input.size(dim++)) * factor;
    if (std::isnan(size) || size < 0 || size > kLargest) {
      fail(ErrorKind::Value, "a size cannot be scaled by {}", factor);
    }
    sizes.push_back(static_cast<int64_t>(size));
  }
  return sizes;
}

void require_rank(std::string_view name, const Tensor& tensor, int64_t least, int64_t most) {
  if (tensor.dim() >= least && tensor.dim() <= most) return;
  const std::string expected = least == most       ? fmt::format("{}", least)
                               : most == INT64_MAX ? fmt::format("at least {}", least)
                                                   : fmt::format("{} to {}", least, most);
  fail(ErrorKind::Value, "{} must have {} dimensions, not {}", name, expected, tensor.dim());
}

void require_shape(std::string_view name, const Tensor& tensor, IntArrayRef shape) {
  if (tensor.sizes() == shape) return;
  fail(ErrorKind::Value, "{} must have the shape [{}], not [{}]", name, fmt::join(shape, ", "),
       fmt::join(tensor.sizes(), ", "));
}

}  // namespace torchc::functional
