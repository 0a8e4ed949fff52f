// Values as trees of lists, tuples and dicts.
#pragma once

#include <c10/util/FunctionRef.h>

#include "runtime/value.h"

namespace torchc {

// `value` with `replace(leaf)` for each leaf.
Value map_leaves(const Value& value, c10::function_ref<Value(const Value&)> replace);

std::vector<at::Tensor> tensors_in(const Value& value);
// The reverse: it takes one for each that `value` holds.
Value with_tensors(const Value& value, const std::vector<at::Tensor>& tensors);

}  // namespace torchc
