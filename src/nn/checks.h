// Checks of a layer's options. `names` are words; an option that is absent or None passes, and a
// list passes if all its items do. Each error names the layer and the option.
#pragma once

#include "nn/layer.h"

namespace torchc::nn {

[[noreturn]] void reject(const Arguments& options, std::string_view name, std::string_view wanted);

void require(const Arguments& options, std::string_view names, std::string_view wanted,
             bool (*holds)(double));
void require_positive(const Arguments& options, std::string_view names);
void require_non_negative(const Arguments& options, std::string_view names);
void require_nonzero(const Arguments& options, std::string_view names);
void require_probability(const Arguments& options, std::string_view names);
void require_one_of(const Arguments& options, std::string_view name, std::string_view choices);
// Also that the divisor is positive.
void require_divisible(const Arguments& options, std::string_view names, std::string_view divisor);

// A list must have `count` items; a single number stays as it is.
void require_count(const Arguments& options, std::string_view names, size_t count);
// Likewise, but a single number becomes a tuple of `count`.
void fill(Arguments& options, std::string_view names, size_t count);
// An option that is None takes the value of another.
void default_to(Arguments& options, std::string_view names, std::string_view other);

}  // namespace torchc::nn
