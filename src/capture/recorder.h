#pragma once

#include <c10/util/FunctionRef.h>

#include "capture/trace.h"

namespace torchc::capture {

// Runs `step`, which gives its result's tensors, and records the dispatcher calls that it makes.
//
// A leaf's gradient can only be followed if it was noted before the step began. `leaves` are
// noted; those that the step turns out to use are added, for the next time.
Trace record(c10::function_ref<std::vector<at::Tensor>()> step, std::vector<at::Tensor>& leaves);

}  // namespace torchc::capture
