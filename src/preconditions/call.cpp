#include "preconditions/call.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "runtime/parallel.h"

namespace torchc::preconditions {
namespace {

// Without branches, so that it vectorizes: a number outside makes one of the differences negative.
// A difference that overflows can only raise a false alarm.
template <class Integer>
bool scan(std::span<const Integer> numbers, uint64_t lowest, uint64_t highest) {
  uint64_t signs = 0;
  for (const int64_t number : numbers) signs |= (number - lowest) | (highest - number);
  return static_cast<int64_t>(signs) >= 0;
}

template <class Integer>
bool scan_on_threads(const at::Tensor& dense, int64_t lowest, int64_t highest) {
  constexpr int64_t kGrain = 1 << 14;
  const std::span all(dense.const_data_ptr<Integer>(), static_cast<size_t>(dense.numel()));
  std::atomic<bool> are_inside = true;
  share_among_threads(dense, kGrain, [&](int64_t begin, int64_t end) {
    if (!scan(all.subspan(begin, end - begin), lowest, highest)) are_inside = false;
  });
  return are_inside;
}

bool has_readable_integers(const at::Tensor& tensor) {
  return is_readable(tensor) && at::isIntegralType(tensor.scalar_type(), false);
}

bool lies_in_order_as(const at::Tensor& tensor, at::ScalarType dtype) {
  return tensor.scalar_type() == dtype && tensor.is_contiguous() && !tensor.is_neg() &&
         !tensor._is_zerotensor();
}

at::Tensor as_dense_longs(const at::Tensor& tensor) {
  if (lies_in_order_as(tensor, at::kLong)) return tensor;
  const Unobserved unobserved;
  return tensor.to(at::kLong, false, true, at::MemoryFormat::Contiguous);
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

void require_shape(std::string_view what, const at::Tensor& tensor, at::IntArrayRef shape) {
  require(tensor.sizes() == shape, "{} must have the shape [{}], not [{}]", what,
          fmt::join(shape, ", "), fmt::join(tensor.sizes(), ", "));
}

void require_shape(const Argument& argument, at::IntArrayRef shape) {
  require_shape(argument.name(), argument.tensor(), shape);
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

void require_apart(std::string_view what, const at::Tensor& read, std::string_view name,
                   const at::Tensor& written) {
  require(!read.has_storage() || !written.has_storage() || !read.is_alias_of(written),
          "{} must not share memory with {}", name, what);
}

Unobserved::Unobserved()
    : keys_(c10::default_included_set, c10::default_excluded_set | c10::autograd_dispatch_keyset) {}

bool is_readable(const at::Tensor& tensor) {
  return tensor.defined() && tensor.is_cpu() && tensor.layout() == at::kStrided &&
         !tensor.is_quantized() && !tensor.is_nested();
}

Integers::Integers(const at::Tensor& tensor) {
  if (!has_readable_integers(tensor)) return;
  dense_ = as_dense_longs(tensor);
  all_ = {dense_.const_data_ptr<int64_t>(), static_cast<size_t>(dense_.numel())};
}

bool are_surely_between(const at::Tensor& tensor, int64_t lowest, int64_t highest) {
  if (!has_readable_integers(tensor) || tensor.numel() == 0) return true;
  if (lowest > highest) return false;
  return lies_in_order_as(tensor, at::kInt)
             ? scan_on_threads<int32_t>(tensor, lowest, highest)
             : scan_on_threads<int64_t>(as_dense_longs(tensor), lowest, highest);
}

void require_all_between(std::string_view what, const at::Tensor& tensor, int64_t lowest,
                         int64_t highest) {
  if (are_surely_between(tensor, lowest, highest)) return;
  const Integers numbers(tensor);
  for (const int64_t number : numbers.all()) require_between(what, number, lowest, highest);
}

void require_all_between(const Argument& argument, int64_t lowest, int64_t highest) {
  require_all_between(argument.name(), argument.tensor(), lowest, highest);
}

void require_offsets(std::string_view what, const at::Tensor& offsets, int64_t end) {
  const Integers numbers(offsets);
  const size_t width = offsets.size(-1);
  for (size_t start = 0; start < numbers.all().size(); start += width) {
    const auto row = numbers.all().subspan(start, width);
    require(row.front() == 0 && row.back() == end && std::ranges::is_sorted(row),
            "{} must start at 0, must not decrease, and must end at {}", what, end);
  }
}

}  // namespace torchc::preconditions
