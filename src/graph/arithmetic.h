// Python's arithmetic on ints, floats and bools, as sizes and guards use it.
#pragma once

#include <c10/core/Scalar.h>
#include <c10/util/ArrayRef.h>

#include <string_view>

namespace torchc::graph {

// An int that overflows 64 bits is an error, as is a division by zero.
struct Arithmetic {
  size_t arity;
  c10::Scalar (*apply)(c10::ArrayRef<c10::Scalar> numbers);
};

// By its name in Python's `operator` or `math`, or in `torch` less the `sym_`. Null if unknown.
const Arithmetic* find_arithmetic(std::string_view name);

}  // namespace torchc::graph
