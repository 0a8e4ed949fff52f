// The options of optimizers: which values are allowed, and how to read them.
#pragma once

#include "optim/checks.h"
#include "runtime/arguments.h"

namespace torchc::optim {

// Whether a flag is true or a number is not zero.
bool is_on(const Arguments& options, std::string_view name);

// `value` in the form that Python keeps. Fails, naming the option, if it is not allowed.
Value checked_option(std::string_view optimizer, std::string_view name, const Value& value);
// Fails if options that are each allowed contradict one another.
void check_combination(const Arguments& options);

Value::Entries entries_of(const Arguments& named);

}  // namespace torchc::optim
