#include <ATen/MemoryOverlap.h>

#include <algorithm>
#include <cmath>

#include "preconditions/checks.h"
#include "runtime/storage_watch.h"

namespace torchc::preconditions {
namespace {

void require_numbers_between(Call call, int64_t lowest, int64_t highest) {
  for (const Argument& argument : call) {
    for (const int64_t number : argument.integers()) {
      require_between(argument.name(), number, lowest, highest);
    }
  }
}

template <class Real>
bool are_all_finite(const at::Tensor& dense) {
  const std::span numbers(static_cast<const Real*>(dense.const_data_ptr()),
                          dense.nbytes() / sizeof(Real));
  return std::ranges::all_of(numbers, [](Real number) { return std::isfinite(number); });
}

// Three operators would take as long as a small matrix's eigenvalues do.
bool is_finite(const at::Tensor& tensor) {
  if (tensor.is_non_overlapping_and_dense() && !tensor._is_zerotensor()) {
    const at::ScalarType real = c10::toRealValueType(tensor.scalar_type());
    if (real == at::kFloat) return are_all_finite<float>(tensor);
    if (real == at::kDouble) return are_all_finite<double>(tensor);
  }
  const Unobserved unobserved;
  return tensor.isfinite().all().item<bool>();
}

}  // namespace

void have_elements(Call call) {
  for (const Argument& argument : call) {
    require(argument.value().isList() ? argument.length() > 0 : argument.tensor().numel() > 0,
            "{} must not be empty", argument.name());
  }
}

void has_rows(Call call) {
  require(call[0].tensor().size(0) > 0, "{} must have at least one row", call[0].name());
}

// The kernel divides by one of them.
void has_no_zero_stride(Call call) {
  const at::Tensor& tensor = call[0].tensor();
  require(tensor.numel() == 0 || std::ranges::count(tensor.strides(), 0) == 0,
          "{} must not have a stride of 0", call[0].name());
}

void have_one_shape(Call call) {
  if (call[0].tensor().is_nested() || call[1].tensor().is_nested()) return;
  require_shape(call[0], call[1].tensor().sizes());
}

void are_strided(Call call) {
  for (const Argument& argument : call) {
    require(!argument.tensor().defined() || argument.tensor().layout() == at::kStrided ||
                argument.tensor().is_nested(),
            "{} must have the strided layout", argument.name());
  }
}

void are_plain(Call call) {
  are_strided(call);
  for (const Argument& argument : call) {
    require(!argument.tensor().is_quantized(), "{} must not be quantized", argument.name());
  }
}

void are_float32(Call call) {
  for (const Argument& argument : call) {
    require(argument.tensor().scalar_type() == at::kFloat, "{} must be float32", argument.name());
  }
}

void do_not_overlap(Call call) {
  for (const Argument& argument : call) {
    if (is_readable(argument.tensor())) at::assert_no_internal_overlap(argument.tensor());
  }
}

void are_finite(Call call) {
  for (const Argument& argument : call) {
    if (!is_readable(argument.tensor())) continue;
    require(is_finite(argument.tensor()), "{} should not contain infs or NaNs", argument.name());
  }
}

// A product of two such numbers cannot overflow, and a loop over one ends.
void are_modest(Call call) { require_numbers_between(call, -(1 << 28), 1 << 28); }

void are_positive(Call call) { require_numbers_between(call, 1, std::numeric_limits<int>::max()); }

void sums_fit(Call call) { require_numbers_between(call, -(int64_t{1} << 60), int64_t{1} << 60); }

// For a kernel that ignores strides.
void no_longer_watched(Call call) {
  if (call[0].tensor().has_storage()) note_write(call[0].tensor().storage());
}

void made_contiguous(Call call) {
  for (const Argument& argument : call) {
    if (is_readable(argument.tensor())) argument.replace(argument.tensor().contiguous());
  }
}

}  // namespace torchc::preconditions
