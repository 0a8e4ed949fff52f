#pragma once

#include <cstdint>

namespace torchc::capi {

enum class IndexKind : uint8_t { Integer, Slice, Ellipsis, NewAxis, Bool, Tensor };

}  // namespace torchc::capi
