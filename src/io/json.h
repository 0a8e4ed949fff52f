#pragma once

#include "runtime/value.h"

namespace torchc::io {

// Objects keep their order. A repeated key is an error, as is text past the limits.
Value parse_json(std::string_view text);

// `text` as a JSON string, with its quotes. Fails unless it is UTF-8.
std::string json_string(std::string_view text);
inline void require_utf8(std::string_view text) { json_string(text); }

}  // namespace torchc::io
