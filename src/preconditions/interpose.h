#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>

namespace torchc::preconditions {

// Runs the kernel that would have had the call, on these arguments.
using Proceed = c10::function_ref<void(torch::jit::Stack&)>;
using Interposed = std::function<void(torch::jit::Stack& stack, Proceed proceed)>;

// From now on, `kernel` gets the operator's calls at that dispatch key.
void interpose(const c10::OperatorHandle& handle, c10::DispatchKey key, Interposed kernel);

// Runs `check`. Its error gets the operator's name, and becomes LibTorch's own exception, which
// LibTorch's callers may catch to try another way.
void check_for(const c10::OperatorHandle& handle, c10::function_ref<void()> check);

}  // namespace torchc::preconditions
