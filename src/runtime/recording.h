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

// Where PyTorch's own tracers listen: below autograd and autocast, and above every back end. With
// no Python in the process, nothing else does.
inline constexpr c10::DispatchKey kKey = c10::DispatchKey::Python;
// Above autograd, where composite operators are still whole. LibTorch leaves it to other libraries.
inline constexpr c10::DispatchKey kCompositeKey = c10::DispatchKey::DeferredInit;
inline constexpr c10::DispatchKeySet kBothKeys({kKey, kCompositeKey});

inline bool is_active() {
  const c10::impl::LocalDispatchKeySet keys = c10::impl::tls_local_dispatch_key_set();
  return keys.included_.has_all(kBothKeys) && !keys.excluded_.has(kKey);
}

// Fails if a step is being recorded. `action` is such as "reading a tensor on the host".
void forbid(std::string_view action);

// Lets the step go on, but keeps no recording of this run. `reason` is such as "it sets an option".
void decline(std::string_view reason);

// Forbids the kinds of object that keep state on the host, such as loaders and schedulers.
void check_use(std::string_view type_name);

// A number that is greater than all before it. It dates an object's making.
int64_t next_serial();

using Condition = std::function<bool()>;

// What receives the calls while is_active().
class Listener : public c10::DebugInfoBase {
 public:
  static c10::DebugInfoKind kind() { return c10::DebugInfoKind::PRODUCER_INFO; }

  static Listener& current();

  // Runs `update` now, and has each replay run it too, with the gradients of `parameters` in place.
  virtual void update_parameters(std::vector<at::Tensor> parameters,
                                 std::function<void()> update) = 0;

  // The host may have looked at the tensor's shape, even if no operator gets it.
  virtual void note_use(const at::Tensor& tensor) = 0;
  virtual void note_leaf(const at::Tensor& leaf) = 0;
  // True only the first time for the object with this serial number.
  virtual bool is_first_use(int64_t serial) = 0;
  [[nodiscard]] virtual bool was_made_by_step(int64_t serial) const = 0;

  // The recording is valid only while `holds`. If the step itself ends that, it is not kept, and
  // `subject`, such as "a hook", names the cause.
  virtual void depend_on(std::string subject, Condition holds) = 0;
  virtual void decline(std::string_view reason) = 0;

  // Runs `kernel`, which writes none of its arguments, and records it as one call. It is at its
  // fastest while `holds`, so the step is recorded again when that ends, unless the step ended it.
  // Returns false, having done nothing, if the step has written an outside argument.
  using Stack = std::vector<c10::IValue>;
  virtual bool call_whole(Stack& stack, std::function<void(Stack&)> kernel, Condition holds) = 0;
};

inline void note_use(const at::Tensor& tensor) {
  if (is_active()) [[unlikely]] {
    Listener::current().note_use(tensor);
  }
}

// The tensor's `.grad`, to read or to set. Use this, so that a replay follows the gradient.
inline at::Tensor& gradient_of(const at::Tensor& tensor) {
  if (is_active()) Listener::current().note_leaf(tensor);
  return tensor.mutable_grad();
}

}  // namespace torchc::recording
