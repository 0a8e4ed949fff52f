#include "preconditions/checks.h"

namespace torchc::preconditions {

void have_elements(Call call) {
  for (const Argument& argument : call) {
    require(argument.value().isList() ? argument.length() > 0 : argument.tensor().numel() > 0,
            "{} must not be empty", argument.name());
  }
}

void are_strided(Call call) {
  for (const Argument& argument : call) {
    require(!argument.tensor().defined() || argument.tensor().layout() == at::kStrided ||
                argument.tensor().is_nested(),
            "{} must have the strided layout", argument.name());
  }
}

void are_finite(Call call) {
  for (const Argument& argument : call) {
    if (!is_readable(argument.tensor())) continue;
    const Unobserved unobserved;
    require(argument.tensor().isfinite().all().item<bool>(), "{} should not contain infs or NaNs",
            argument.name());
  }
}

// Products of two such numbers, and of a size, cannot overflow; loops over one end.
void are_modest(Call call) {
  constexpr int64_t kLimit = int64_t{1} << 28;
  for (const Argument& argument : call) {
    for (const int64_t number : argument.integers()) {
      require_between(argument.name(), number, -kLimit, kLimit);
    }
  }
}

}  // namespace torchc::preconditions
