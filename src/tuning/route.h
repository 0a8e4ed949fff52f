// The dispatcher's layers cost about as much as a call through the ABI does, even when they only
// pass the call on. These calls leave such layers out.
#pragma once

#include <ATen/core/List.h>
#include <ATen/core/Tensor.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <optional>

namespace torchc::tuning {

// Those of a plain CPU tensor. Any further dispatch key, on a tensor or the thread, gives an
// operator a meaning of its own.
bool are_ordinary(c10::DispatchKeySet keys);

// Whether operators do no more to this tensor than their kernels do: no gradient is recorded, and
// nothing watches.
bool can_skip_dispatcher(const at::Tensor& tensor);

// The way to an operator's kernel that one call's arguments allow.
class Route {
 public:
  Route() = default;
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route() {
    if (thread_ != nullptr) thread_->set_excluded(excluded_before_);
  }

  template <class Argument>
  void note(const Argument& argument) {
    if constexpr (std::is_same_v<Argument, at::Tensor>) {
      note_tensor(argument);
    } else if constexpr (std::is_same_v<Argument, std::optional<at::Tensor>>) {
      if (argument) note_tensor(*argument);
    } else if constexpr (std::is_same_v<Argument, c10::List<std::optional<at::Tensor>>>) {
      for (size_t place = 0; place < argument.size(); ++place) note(argument.get(place));
    } else if constexpr (std::is_convertible_v<Argument, at::TensorList>) {
      for (const at::Tensor& tensor : at::TensorList(argument)) note_tensor(tensor);
    }
  }

  // If autograd has nothing to do, excludes these keys for as long as the route lives, as its own
  // layer would. Gives the back end's key if no other layer has anything to do, and else none.
  c10::DispatchKeySet skip(c10::DispatchKeySet keys);
  // Whether the layer that counts writes would run. If so it is excluded, and the caller counts.
  bool take_over_versions();

 private:
  void note_tensor(const at::Tensor& tensor);

  c10::DispatchKeySet tensors_keys_;
  bool needs_autograd_ = false;
  c10::impl::PODLocalDispatchKeySet* thread_ = nullptr;
  c10::DispatchKeySet excluded_before_;
};

// As factories have, and operators with preconditions.
bool has_layer_above_backend(const char* name, const char* overload);

// For an operator with kernels of its own, that neither writes nor returns an argument.
template <class Operator, class... Arguments>
auto call_functional(Arguments&&... arguments) {
  static const bool kHasLayer = has_layer_above_backend(Operator::name, Operator::overload_name);
  Route route;
  (route.note(arguments), ...);
  const c10::DispatchKeySet backend =
      route.skip(c10::autograd_dispatch_keyset_with_ADInplaceOrView);
  return backend.empty() || kHasLayer
             ? Operator::call(std::forward<Arguments>(arguments)...)
             : Operator::redispatch(backend, std::forward<Arguments>(arguments)...);
}

void count_write(const at::Tensor& written);

// For an operator with kernels of its own, that writes the values of one tensor and returns it.
template <class Operator, class... Arguments>
void call_writing(Arguments&&... arguments) {
  static const bool kHasLayer = has_layer_above_backend(Operator::name, Operator::overload_name);
  Route route;
  (route.note(arguments), ...);
  const c10::DispatchKeySet backend = route.skip(c10::autograd_dispatch_keyset);
  if (backend.empty() || kHasLayer || !route.take_over_versions()) {
    Operator::call(std::forward<Arguments>(arguments)...);
  } else {
    count_write(Operator::redispatch(backend, std::forward<Arguments>(arguments)...));
  }
}

// For views, which are tracked with or without a gradient.
template <class Operator, class... Arguments>
decltype(auto) call_viewing(Arguments&&... arguments) {
  Route route;
  (route.note(arguments), ...);
  route.skip(c10::autograd_dispatch_keyset);
  return Operator::call(std::forward<Arguments>(arguments)...);
}

}  // namespace torchc::tuning
