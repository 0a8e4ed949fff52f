// Integers as pickles encode them: in little-endian two's complement, of any width.
#pragma once

#include "runtime/value.h"

namespace torchc::io {

Value decode_integer(std::string_view encoded);
// From decimal digits. Fails past kMaxIntegerBytes.
std::string encode_integer(std::string_view digits);

}  // namespace torchc::io
