// Operators that a replay would get wrong.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

namespace torchc::capture {

// Above autograd, where composite operators are still whole, and unused by LibTorch's C++.
inline constexpr c10::DispatchKey kCompositeKey = c10::DispatchKey::DeferredInit;

template <class Visit>
void for_each_tensor(const c10::IValue& value, const Visit& visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const c10::IValue& item : value.toListRef()) for_each_tensor(item, visit);
}

// Refuses an operator whose result on the host, or whose result's shape, depends on tensors'
// values.
void check_replayable(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments);

// Has kCompositeKey refuse the composite operators that read values through a pointer. The recorder
// would see only the calls that those values led to.
void refuse_composite_readers();

}  // namespace torchc::capture
