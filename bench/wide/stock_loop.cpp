// Repeats the call that Python has just made as a C++ program would: typed, and not through a
// stack.
#include <ATen/Operators.h>
#include <ATen/core/boxing/impl/make_boxed_from_unboxed_functor.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <unordered_map>

#include "timing.h"

namespace {

using Stack = std::vector<c10::IValue>;
using Call = std::function<void()>;

struct Operator {
  void (*function)();
  Call (*bind)(void (*function)(), Stack& stack);
};

// One instance serves all the operators that have its signature.
template <class Result, class... Parameters>
Call bind(void (*function)(), Stack& stack) {
  using c10::impl::decay_if_not_tensor;
  using c10::impl::ivalue_to_arg;
  auto next = stack.begin();
  std::tuple converted{
      ivalue_to_arg<typename decay_if_not_tensor<Parameters>::type, false>::call(*next++)...};
  return [function, held = std::move(converted)]() mutable {
    std::apply(reinterpret_cast<Result (*)(Parameters...)>(function), held);
  };
}

template <class Result, class... Parameters>
Operator operator_of(Result (*function)(Parameters...)) {
  return {reinterpret_cast<void (*)()>(function), &bind<Result, Parameters...>};
}

struct Named {
  std::string_view name;
  Operator found;
};

const Named kOperators[] = {
#define OPERATOR(name) {#name, operator_of(&at::_ops::name::call)},
#include "operators.inc"
};

std::optional<Stack> seen;
at::CallbackHandle watcher = at::INVALID_CALLBACK_HANDLE;
const Named* chosen = nullptr;

}  // namespace

// Keeps the arguments of the next call of that operator, with their defaults filled in.
WIDE_API bool watch(const char* name) {
  chosen = std::ranges::find(kOperators, name, &Named::name);
  seen.reset();
  const auto keep = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    if (!seen) seen.emplace(call.inputs().begin(), call.inputs().end());
    return nullptr;
  };
  watcher = at::addThreadLocalCallback(at::RecordFunctionCallback(keep).needsInputs(true));
  return chosen != std::end(kOperators);
}

// False for the few operators that the dispatcher lets nobody observe.
WIDE_API bool stop_watching(size_t arguments) {
  at::removeCallback(watcher);
  return seen && seen->size() == arguments;
}

WIDE_API double time_calls(int64_t callers, int64_t count) {
  return bench::time_calls(callers, count, [] {
    const auto stack = std::make_shared<Stack>(*seen);
    return [stack, call = chosen->found.bind(chosen->found.function, *stack)] { call(); };
  });
}
