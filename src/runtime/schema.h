#pragma once

#include <ATen/core/function_schema.h>

namespace torchc {

// Whether the schema says that its operator writes this argument.
inline bool is_written(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

}  // namespace torchc
