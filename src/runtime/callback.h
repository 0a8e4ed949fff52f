#pragma once

#include "runtime/value.h"

namespace torchc {

// A function of the host's. If it fails, the call throws the host's Error.
class Callback : public Object {
 public:
  static constexpr std::string_view kTypeName = "callback";

  Callback() : Object(kTypeName) {}

  [[nodiscard]] virtual Value call(Value::Items arguments) const = 0;
};

}  // namespace torchc
