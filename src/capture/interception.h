// Brings the dispatcher's calls to the recorder, on threads where a step is being recorded.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "runtime/recording.h"

namespace torchc::capture {

class CallListener : public recording::Listener {
 public:
  // For an operator with a kernel of its own. `keys` lead to that kernel.
  virtual void call(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack& stack) = 0;
  // For `data`, which makes its result without the dispatcher.
  virtual void note_alias(const at::Tensor& tensor, const at::Tensor& alias) = 0;
};

// Call before each recording, since a library may have brought new operators.
void intercept_operators();

}  // namespace torchc::capture
