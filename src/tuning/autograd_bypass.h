// Autograd's layer of an operator costs about as much as a call through the ABI does, even when it
// has nothing to record.
#pragma once

#include <ATen/core/List.h>
#include <ATen/core/Tensor.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <optional>

namespace torchc::tuning {

// Whether it needs a gradient, or carries a tangent.
bool is_differentiated(const at::Tensor& tensor);

// While it lives this thread's operators skip autograd, unless `check` finds a tensor that needs
// it. The keys that it excludes are those that autograd's own layer would.
class AutogradBypass {
 public:
  static constexpr c10::DispatchKeySet kForAliases = c10::autograd_dispatch_keyset;
  static constexpr c10::DispatchKeySet kForNewTensors =
      c10::autograd_dispatch_keyset_with_ADInplaceOrView;

  explicit AutogradBypass(c10::DispatchKeySet skipped);
  AutogradBypass(const AutogradBypass&) = delete;
  AutogradBypass& operator=(const AutogradBypass&) = delete;
  ~AutogradBypass();

  // Gives its argument back.
  template <class Tensors>
  Tensors&& check(Tensors&& tensors) {
    inspect(tensors);
    return std::forward<Tensors>(tensors);
  }

 private:
  void inspect(const at::Tensor& tensor);
  void inspect(const std::optional<at::Tensor>& tensor);
  void inspect(at::TensorList tensors);
  void inspect(const c10::List<std::optional<at::Tensor>>& tensors);

  std::optional<c10::impl::ExcludeDispatchKeyGuard> guard_;
};

}  // namespace torchc::tuning
