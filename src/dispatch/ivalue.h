// Between our values and LibTorch's.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>

#include "runtime/value.h"

namespace torchc::dispatch {

// Whether a number may stand for a tensor, as in Python's `x + 1`.
enum class Numbers : uint8_t { Strict, AsTensors };

// Fails with a type error if `value` is not a `type`. For a schema's argument, pass its real type.
c10::IValue to_ivalue(const Value& value, const c10::TypePtr& type,
                      Numbers numbers = Numbers::Strict);

// An IValue holds dtypes and the like as ints; `type`, if known, tells them apart.
Value from_ivalue(const c10::IValue& ivalue, const c10::TypePtr& type = nullptr);

}  // namespace torchc::dispatch
