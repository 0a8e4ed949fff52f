#pragma once

#include "bindings/names.h"
#include "bindings/surface.h"

namespace torchc::generator {

// One wrapper and its options struct. It claims their names in `names`.
std::string go_function(const Wrapper& wrapper, const Model& model, Names& names);

}  // namespace torchc::generator
