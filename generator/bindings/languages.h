// The wrappers that are committed under bindings/. Each language's own formatter lays them out.
#pragma once

#include "emitters.h"

namespace torchc::generator {

// go/internal/abi: each C function under plain Go types.
Files emit_cgo(const Model& model);

// go/: the public packages.
Files emit_go(const Model& model);

// rust/: the generated module of the safe crate.
Files emit_rust(const Model& model);

}  // namespace torchc::generator
