#pragma once

#include "io/pickle.h"

namespace torchc::io {

// Fails with the name of the class or function in `node`, and the Python that saves a loadable
// file. `place` holds the keys and indices that lead to it.
[[noreturn]] void refuse(const Pickle::Node& node, std::span<const Value> place);

}  // namespace torchc::io
