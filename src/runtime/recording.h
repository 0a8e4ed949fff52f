// What the rest of the core must know while capture/ records a step. Only dispatcher calls are
// recorded, so anything else that a replay would skip has to be refused or reported here.
#pragma once

#include <ATen/core/ivalue.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <c10/util/ThreadLocalDebugInfo.h>

#include <functional>
#include <string_view>
#include <vector>

namespace torchc::recording {

// Below autograd and autocast, above every back end, and unused by LibTorch's C++.
inline constexpr c10::DispatchKey kKey = c10::DispatchKey::Fake;

inline bool is_active() {
  const c10::impl::LocalDispatchKeySet keys = c10::impl::tls_local_dispatch_key_set();
  return keys.included_.has(kKey) && !keys.excluded_.has(kKey);
}

// Fails if a step is being recorded. `action` is such as "reading a tensor on the host".
void forbid(std::string_view action);

// Forbids the kinds of object that keep state on the host, such as loaders and schedulers.
void check_use(std::string_view type_name);

// Call when something changes that decides which operators a step runs, such as a module's mode.
// Every capture then records again.
void invalidate();
uint64_t epoch();

// What receives the calls while is_active().
class Listener : public c10::DebugInfoBase {
 public:
  static c10::DebugInfoKind kind() { return c10::DebugInfoKind::PRODUCER_INFO; }

  static Listener& current();

  // Runs `update` now, and has each replay run it too, with the gradients of `parameters` in place.
  virtual void update_parameters(std::vector<at::Tensor> parameters,
                                 std::function<void()> update) = 0;

  virtual void note_leaf(const at::Tensor& leaf) = 0;

  // Runs `kernel`, which writes none of its arguments, and records it as one call that is valid
  // while `holds`. Returns false, having done nothing, if the step has written an outside argument.
  using Stack = std::vector<c10::IValue>;
  virtual bool call_whole(Stack& stack, std::function<void(Stack&)> kernel,
                          std::function<bool()> holds) = 0;
};

// The tensor's `.grad`, to read or to set. Use this, so that a replay follows the gradient.
inline at::Tensor& gradient_of(const at::Tensor& tensor) {
  if (is_active()) Listener::current().note_leaf(tensor);
  return tensor.mutable_grad();
}

}  // namespace torchc::recording
