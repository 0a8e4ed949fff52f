#include "preconditions/call.h"

#include <fmt/ranges.h>

namespace torchc::preconditions {

const c10::IValue& Argument::value() const {
  static const c10::IValue kNone;
  return value_ == nullptr ? kNone : *value_;
}

bool Argument::given() const {
  return value().isTensor() ? value().toTensor().defined() : !value().isNone();
}

const at::Tensor& Argument::tensor() const {
  static const at::Tensor kUndefined;
  return value().isTensor() ? value().toTensor() : kUndefined;
}

at::DimVector Argument::integers() const {
  if (!given()) return {};
  return value().isInt() ? at::DimVector{integer()} : value().toDimVector();
}

void require_shape(const Argument& argument, at::IntArrayRef shape) {
  const at::IntArrayRef actual = argument.tensor().sizes();
  require(actual == shape, "{} must have the shape [{}], not [{}]", argument.name(),
          fmt::join(shape, ", "), fmt::join(actual, ", "));
}

void require_count(const Argument& argument, int64_t count) {
  require(argument.given(), "{} is needed here", argument.name());
  require(argument.tensor().numel() == count, "{} should contain {} elements not {}",
          argument.name(), count, argument.tensor().numel());
}

void require_rank(const Argument& argument, int64_t lowest, int64_t highest) {
  const int64_t rank = argument.tensor().dim();
  require(rank >= lowest, "{} must have at least {} dimensions, not {}", argument.name(), lowest,
          rank);
  require(rank <= highest, "{} must have at most {} dimensions, not {}", argument.name(), highest,
          rank);
}

void require_between(std::string_view what, int64_t number, int64_t lowest, int64_t highest) {
  require(number >= lowest && number <= highest, "{} must be from {} to {}, not {}", what, lowest,
          highest, number);
}

Unobserved::Unobserved()
    : keys_(c10::default_included_set, c10::default_excluded_set | c10::autograd_dispatch_keyset) {}

bool is_readable(const at::Tensor& tensor) {
  return tensor.defined() && tensor.is_cpu() && tensor.layout() == at::kStrided &&
         !tensor.is_quantized() && !tensor.is_nested();
}

Integers::Integers(const at::Tensor& tensor) {
  if (!is_readable(tensor) || !at::isIntegralType(tensor.scalar_type(), false)) return;
  if (tensor.scalar_type() == at::kLong && tensor.is_contiguous() && !tensor.is_neg() &&
      !tensor._is_zerotensor()) {
    dense_ = tensor;
  } else {
    const Unobserved unobserved;
    dense_ = tensor.to(at::kLong, false, true, at::MemoryFormat::Contiguous);
  }
  all_ = {dense_.const_data_ptr<int64_t>(), static_cast<size_t>(dense_.numel())};
}

void require_all_between(const Argument& argument, int64_t lowest, int64_t highest) {
  const Integers numbers(argument.tensor());
  for (const int64_t number : numbers.all()) {
    if (number < lowest || number > highest) {
      require_between(argument.name(), number, lowest, highest);
    }
  }
}

}  // namespace torchc::preconditions
