#pragma once

#include "bindings/names.h"
#include "bindings/surface.h"

namespace torchc::generator {

struct RustItems {
  std::string functions;  // they go in the owner's `impl`, if there is one
  std::string options;
};

// One wrapper, its `_with` form and its options struct. It claims their names in `names`.
RustItems rust_function(const Wrapper& wrapper, const Model& model, Names& names);

}  // namespace torchc::generator
