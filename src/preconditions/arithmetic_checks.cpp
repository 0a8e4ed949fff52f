#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "preconditions/checks.h"

namespace torchc::preconditions {
namespace {

constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();
constexpr int64_t kLowestInt32 = std::numeric_limits<int32_t>::min();

bool is_integral(const at::Tensor& tensor) {
  return at::isIntegralType(tensor.scalar_type(), true);
}

// A quick look that spares nearly every call the exact test. Narrowing can make the lowest int32.
bool may_hold_lowest(const at::Tensor& tensor) {
  if (!is_readable(tensor) || !is_integral(tensor) || tensor.element_size() < 4) return false;
  if (are_surely_between(tensor, kLowestInt32 + 1, -kLowestInt32 - 1)) return false;
  const Integers numbers(tensor);
  return std::ranges::any_of(numbers.all(), [](int64_t number) {
    return number == kLowest || static_cast<int32_t>(number) == kLowestInt32;
  });
}

// The processor traps on the lowest int32 or int64 over -1. Narrower types are widened first.
void require_no_trap(const at::Tensor& dividend, const at::Tensor& divisor, at::ScalarType dtype) {
  if (dtype != at::kInt && dtype != at::kLong) return;
  const int64_t lowest = dtype == at::kInt ? kLowestInt32 : kLowest;
  require(!(dividend.to(dtype).eq(lowest) & divisor.to(dtype).eq(-1)).any().item<bool>(),
          "the result for {} overflows", lowest);
}

}  // namespace

void quotient_fits(Call call) {
  const at::Tensor& self = call[0].tensor();
  const at::Tensor& other = call[1].tensor();
  if (!call[2].given() || call[2].value().toStringView() != "trunc") return;
  // An overload with a number for `other` calls one with a tensor.
  if (!is_readable(other) || !is_integral(other) || !may_hold_lowest(self)) return;
  const Unobserved unobserved;
  require_no_trap(self, other, at::result_type(self, other));
}

void common_multiple_fits(Call call) {
  const at::Tensor& self = call[0].tensor();
  const at::Tensor& other = call[1].tensor();
  if (!may_hold_lowest(self)) return;
  are_strided(call);
  const Unobserved unobserved;
  require_no_trap(self, self.gcd(other), at::result_type(self, other));
}

void average_fits(Call call) {
  require(!call[1].given() || call[1].integer() != -1 || !may_hold_lowest(call[0].tensor()),
          "the result for the lowest integer overflows");
}

void range_is_countable(Call call) {
  if (!is_integral(call[3].tensor())) return;
  const at::Scalar step = call[2].value().toScalar();
  if (step.isComplex() || std::abs(step.toDouble()) >= 2) return;
  const double span = call[1].value().toScalar().toDouble() - call[0].value().toScalar().toDouble();
  require(std::abs(span) != 0x1p63, "the range has too many elements");
}

void range_step_is_whole(Call call) {
  const at::Scalar step = call[0].value().toScalar();
  if (!is_integral(call[1].tensor()) || !step.isFloatingPoint()) return;
  require(step.toDouble() == 0 || !(std::abs(step.toDouble()) < 1),
          "a step of {} is 0 for an integer dtype", step.toDouble());
}

void power_is_negatable(Call call) { require_between("n", call[0].integer(), -kHighest, kHighest); }

void count_is_a_number(Call call) {
  if (!is_readable(call[0].tensor())) return;
  const Unobserved unobserved;
  require(!call[0].tensor().isnan().any().item<bool>(), "count must not be NaN");
}

void random_start_fits(Call call) {
  require(is_integral(call[0].tensor()) || call[1].integer() < kHighest,
          "from is out of bounds for a floating dtype");
}

// The result is built from a grid with one dimension for each item.
void combination_is_short(Call call) {
  constexpr int64_t kLongest = 1024;
  require(call[0].integer() <= kLongest, "r must be at most {}", kLongest);
}

// The kernel takes a stride of 0 for a stride of 1, and so reads what follows the tensor.
void median_input_is_dense(Call call) {
  const at::Tensor& self = call[0].tensor();
  if (!is_readable(self) || std::ranges::count(self.strides(), 0) == 0) return;
  call[0].replace(self.contiguous());
}

void matrix_fits_vector(Call call) {
  require_rank(call[0], 2, 2);
  require_shape(call[1], {call[0].tensor().size(1)});
}

// The view would claim to be quantized, and have no scale.
void view_is_not_quantized(Call call) {
  const at::ScalarType dtype = call[1].value().toScalarType();
  require(!call[0].tensor().is_quantized() && !at::isQIntType(dtype),
          "a view cannot change the dtype from or to a quantized one");
}

void segments_fit(Call call) {
  const at::Tensor& data = call[0].tensor();
  const int64_t axis = at::maybe_wrap_dim(call[3].integer(), data.dim());
  const bool by_offsets = call[2].given();
  const Argument& bounds = by_offsets ? call[2] : call[1];
  if (!bounds.given() || data.dim() == 0 || bounds.tensor().dim() != axis + 1) return;
  const int64_t width = bounds.tensor().size(axis);
  at::DimVector shape(data.sizes().slice(0, axis));
  shape.push_back(std::max<int64_t>(width, by_offsets));
  require_shape(bounds, shape);
  require_all_between(bounds, 0, data.size(axis));
  if (by_offsets) return;
  const Integers lengths(bounds.tensor());
  for (size_t start = 0; start < lengths.all().size(); start += width) {
    const auto row = lengths.all().subspan(start, width);
    require_between("the sum of lengths", std::reduce(row.begin(), row.end()), 0, data.size(axis));
  }
}

void unfolded_gradient_fits(Call call) {
  at::DimVector shape = call[1].integers();
  const int64_t dim = at::maybe_wrap_dim(call[2].integer(), std::ssize(shape));
  const int64_t size = call[3].integer();
  require_between("step", call[4].integer(), 1, kHighest);
  require_between("size", size, 0, shape.empty() ? 1 : shape[dim]);
  if (!shape.empty()) shape[dim] = (shape[dim] - size) / call[4].integer() + 1;
  shape.push_back(size);
  require_shape(call[0], shape);
}

void quantization_search_ends(Call call) {
  require_between("n_bins", call[0].integer(), 1, 1 << 20);
  const double ratio = call[1].value().toDouble();
  require(ratio >= 0 && ratio <= 1, "ratio must be from 0 to 1, not {}", ratio);
}

void observer_state_fits(Call call) {
  const bool per_row = call[1].flag();
  // The kernel sizes the state of an observer that has seen nothing.
  if (per_row && call[3].tensor().numel() == 0) return;
  const int64_t count = per_row ? call[0].tensor().size(call[2].integer()) : 1;
  for (const Argument& state : call.subspan(3)) {
    require(state.tensor().numel() >= count, "{} needs {} elements", state.name(), count);
  }
}

}  // namespace torchc::preconditions
