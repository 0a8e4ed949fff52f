#pragma once

#include <c10/util/Exception.h>

namespace torchc {

// Drops this thread's warnings while it lives.
class NoWarnings final : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}

  c10::WarningUtils::WarningHandlerGuard guard_{this};
};

}  // namespace torchc
