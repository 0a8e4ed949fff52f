// Parts from which the checks of options are put together.
#pragma once

#include <functional>
#include <map>

#include "runtime/value.h"

namespace torchc::optim {

// A number, or a tensor of one element.
double number_of(const Value& value);

// Runs `work`, and puts `place` in front of the message if it fails.
template <class Work, class... Values>
auto located(Work work, fmt::format_string<const Values&...> place, const Values&... values) {
  try {
    return work();
  } catch (...) {
    const Error error = current_error();
    fail(error.kind(), "{}: {}", fmt::format(place, values...), error.what());
  }
}

namespace checks {

// Returns the value in the form that Python keeps, or fails.
using Check = std::function<Value(const Value&)>;
// By option. An entry for `Class.option` comes before the one for `option`.
using Table = std::map<std::string, Check, std::less<>>;

// Fails with a message that names the class and the option.
Value apply(const Table& table, std::string_view owner, std::string_view name, const Value& value);

// Write `allows` so that NaN fails it.
Check number(std::string_view wanted, bool (*allows)(double));
Check any_number();
Check not_negative();
Check positive();
Check fraction();
Check integer(int64_t least, int64_t most = int64_t{1} << 53);
Check flag();
Check one_of(const std::vector<std::string>& names);
Check or_none(const Check& check);
Check tuple(const std::vector<Check>& checks);
Check list(const Check& check);

}  // namespace checks
}  // namespace torchc::optim
