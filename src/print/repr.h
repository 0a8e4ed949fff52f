// Python's `repr`.
#pragma once

#include "print/spelling.h"
#include "runtime/value.h"

namespace torchc::print {

std::string tensor_repr(const at::Tensor& tensor, const std::optional<Spelling>& spelling = {});

std::string repr(const Value& value, const std::optional<Spelling>& spelling = {});

// The shortest text that reads back as `number`: `0.1`, `1.0`, `1e-05`.
std::string float_repr(double number);

}  // namespace torchc::print
