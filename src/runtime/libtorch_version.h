#pragma once

#include <optional>

#include "runtime/error.h"

namespace torchc {

// An error if the loaded LibTorch is not the one that this library was built against. LibTorch's
// C++ interface changes between releases, and its file names carry no version for the loader.
const std::optional<Error>& libtorch_mismatch();

}  // namespace torchc
