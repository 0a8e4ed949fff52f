#pragma once

#include <c10/core/Scalar.h>

#include "torchc/scalar.h"

namespace torchc::capi {

enum class ScalarKind : uint8_t { Bool, Int, UInt, Float, Complex };

at::Scalar scalar_from_c(const torchc_scalar& scalar, const char* argument);
torchc_scalar scalar_to_c(const at::Scalar& scalar);

}  // namespace torchc::capi
