#include "preconditions/call.h"

#include <fmt/ranges.h>

#include <atomic>

#include "runtime/parallel.h"

namespace torchc::preconditions {
namespace {

// Without branches, so that it vectorizes: a number outside makes one of the differences negative.
// A difference that overflows can only raise a false alarm.
bool scan(std::span<const int64_t> numbers, uint64_t lowest, uint64_t highest) {
  uint64_t signs = 0;
  for (const uint64_t number : numbers) signs |= (number - lowest) | (highest - number);
  return static_cast<int64_t>(signs) >= 0;
}

}  // namespace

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

bool Integers::are_surely_between(int64_t lowest, int64_t highest) const {
  constexpr int64_t kGrain = 1 << 14;
  if (all_.empty()) return true;
  if (lowest > highest) return false;
  std::atomic<bool> are_inside = true;
  share_among_threads(dense_, kGrain, [&](int64_t begin, int64_t end) {
    if (!scan(all_.subspan(begin, end - begin), lowest, highest)) are_inside = false;
  });
  return are_inside;
}

void require_all_between(const Argument& argument, int64_t lowest, int64_t highest) {
  const Integers numbers(argument.tensor());
  if (numbers.are_surely_between(lowest, highest)) return;
  for (const int64_t number : numbers.all())
    require_between(argument.name(), number, lowest, highest);
}

}  // namespace torchc::preconditions
