#pragma once

#include "runtime/error.h"
#include "runtime/modes.h"
#include "runtime/names.h"

namespace torchc::amp {

inline void set_autocast(Modes& modes, at::Device device, std::optional<at::ScalarType> dtype) {
  if (dtype && dtype != at::kHalf && dtype != at::kBFloat16) {
    fail(ErrorKind::Value, "the dtype of autocast is float16 or bfloat16, not {}", name_of(*dtype));
  }
  modes.autocast(device) = dtype;
}

inline std::optional<at::ScalarType> get_autocast(Modes& modes, at::Device device) {
  return modes.autocast(device);
}

}  // namespace torchc::amp
