#pragma once

#include <c10/util/FunctionRef.h>

#include "capture/trace.h"

namespace torchc::capture {

struct Recorded {
  Trace trace;
  // The leaves whose gradients the step turned out to use.
  std::vector<at::Tensor> leaves;
  // Why no replay would equal the step, such as "it makes a generator"; or else empty.
  std::string obstacle;
};

// Gets the arguments, and gives its result's tensors.
using RecordedStep = c10::function_ref<std::vector<at::Tensor>(const std::vector<at::Tensor>&)>;

// Runs `step` and records the dispatcher calls that it makes. It gets new tensors over the
// arguments' memory, so that an argument differs from the same tensor found in a variable.
//
// A leaf's gradient can only be followed if it was noted before the step began, as `leaves` are.
Recorded record(RecordedStep step, at::TensorList arguments, const std::vector<at::Tensor>& leaves);

}  // namespace torchc::capture
