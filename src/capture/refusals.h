// Operators that a replay would get wrong.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

namespace torchc::capture {

// Refuses an operator whose result on the host, or whose result's shape, depends on tensors'
// values. `sparsity_varies` if the step has made a sparse tensor whose entries depend on values.
void check_replayable(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments,
                      bool sparsity_varies);

// Whether its sparse results have as many entries as its arguments' shapes alone say.
bool keeps_sparsity(const c10::OperatorHandle& op);

// Whether it is a composite operator that reads values through a pointer. The recorder would see
// only the calls that those values led to.
bool reads_through_pointer(const c10::OperatorHandle& op);

}  // namespace torchc::capture
