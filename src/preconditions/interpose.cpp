#include "preconditions/interpose.h"

#include "runtime/error.h"

namespace torchc::preconditions {
namespace {

using c10::DispatchKey;

class InterposedKernel final : public c10::OperatorKernel {
 public:
  InterposedKernel(const c10::OperatorHandle& handle, DispatchKey key, Interposed kernel)
      : kernel_(std::move(kernel)) {
    if (key != DispatchKey::BackendSelect || handle.hasKernelForDispatchKey(key)) {
      replaced_.emplace(handle.getComputedKernelForDispatchKey(key));
    }
  }

  void operator()(const c10::OperatorHandle& handle, c10::DispatchKeySet keys,
                  torch::jit::Stack* stack) const {
    kernel_(*stack, [&](torch::jit::Stack& arguments) {
      if (replaced_) {
        replaced_->callBoxed(handle, keys, &arguments);
      } else {
        handle.redispatchBoxed(keys & kAfterBackendSelect, &arguments);
      }
    });
  }

 private:
  static constexpr c10::DispatchKeySet kAfterBackendSelect{c10::DispatchKeySet::FULL_AFTER,
                                                           DispatchKey::BackendSelect};

  Interposed kernel_;
  std::optional<c10::SafeKernelFunction> replaced_;
};

}  // namespace

void interpose(const c10::OperatorHandle& handle, DispatchKey key, Interposed kernel) {
  // Never destroyed: that would unregister the kernels while other threads may run them.
  static auto* const registrations = new std::vector<c10::RegistrationHandleRAII>;
  registrations->push_back(c10::Dispatcher::singleton().registerImpl(
      handle.operator_name(), key,
      c10::KernelFunction::makeFromBoxedFunctor(
          std::make_unique<InterposedKernel>(handle, key, std::move(kernel))),
      std::nullopt, nullptr, "torchc's preconditions"));
}

void check_for(const c10::OperatorHandle& handle, c10::function_ref<void()> check) {
  try {
    check();
  } catch (const Error& error) {
    TORCH_CHECK(false, handle.operator_name().name, ": ", error.what());
  }
}

}  // namespace torchc::preconditions
