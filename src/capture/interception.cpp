#include "capture/interception.h"

#include <torch/library.h>

#include <mutex>

#include "capture/refusals.h"
#include "runtime/no_warnings.h"

namespace torchc::capture {
namespace {

using c10::DispatchKey;
using c10::DispatchKeySet;
using recording::kCompositeKey;
using recording::kKey;
using torch::jit::Stack;

CallListener& listener() { return dynamic_cast<CallListener&>(recording::Listener::current()); }

DispatchKeySet below(DispatchKey key, DispatchKeySet keys) {
  return keys & DispatchKeySet(DispatchKeySet::FULL_AFTER, key);
}

// Autograd has split such an operator into others already, except in inference mode.
bool is_composite(const c10::OperatorHandle& op, DispatchKeySet keys) {
  const DispatchKey backend = below(DispatchKey::BackendSelect, keys).highestPriorityTypeId();
  return op.hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd) &&
         !op.hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd) &&
         !op.hasKernelForDispatchKey(backend);
}

// The key has a fallback, which cannot be replaced, so each operator gets a kernel. Python, if it
// is in the process, still reaches the fallback through it.
class Interceptor final : public c10::OperatorKernel {
 public:
  explicit Interceptor(const c10::OperatorHandle& op)
      : replaced_(op.getComputedKernelForDispatchKey(kKey)) {}

  void operator()(const c10::OperatorHandle& op, DispatchKeySet keys, Stack* stack) const {
    if (!recording::is_active()) return replaced_.callBoxed(op, keys, stack);
    if (is_composite(op, keys)) return op.redispatchBoxed(below(kKey, keys), stack);
    listener().call(op, below(kKey, keys), *stack);
  }

 private:
  c10::SafeKernelFunction replaced_;
};

void refuse_reader(const c10::OperatorHandle& op, DispatchKeySet keys, Stack* stack) {
  recording::forbid(fmt::format("{}, which reads a tensor on the host,", op.schema().name()));
  op.redispatchBoxed(below(kCompositeKey, keys), stack);
}

void follow_data(const c10::OperatorHandle& op, DispatchKeySet keys, Stack* stack) {
  const at::Tensor tensor = stack->back().toTensor();
  op.redispatchBoxed(below(kCompositeKey, keys), stack);
  if (recording::is_active()) listener().note_alias(tensor, stack->back().toTensor());
}

// The dispatcher is locked while it tells of an operator, so the kernel is registered later.
class NewOperators final : public c10::OpRegistrationListener {
 public:
  void onOperatorRegistered(const c10::OperatorHandle& op) override {
    const std::scoped_lock lock(mutex_);
    names_.push_back(op.operator_name());
  }
  void onOperatorDeregistered(const c10::OperatorHandle& /*op*/) override {}

  std::vector<c10::OperatorName> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(names_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<c10::OperatorName> names_;
};

class Registrations {
 public:
  Registrations() {
    library_.fallback(torch::CppFunction::makeFallthrough());
    auto listener = std::make_unique<NewOperators>();
    new_operators_ = listener.get();
    handles_.push_back(c10::Dispatcher::singleton().addRegistrationListener(std::move(listener)));
  }

  void add_new_operators() {
    const std::scoped_lock lock(mutex_);
    // LibTorch warns when a kernel is replaced.
    const NoWarnings quiet;
    for (const c10::OperatorName& name : new_operators_->take()) {
      if (const auto op = c10::Dispatcher::singleton().findSchema(name)) add(*op);
    }
  }

 private:
  void add(const c10::OperatorHandle& op) {
    using c10::KernelFunction;
    const auto implement = [&](DispatchKey key, KernelFunction kernel) {
      handles_.push_back(c10::Dispatcher::singleton().registerImpl(
          op.operator_name(), key, std::move(kernel), std::nullopt, nullptr, "torchc's capture"));
    };
    implement(kKey, KernelFunction::makeFromBoxedFunctor(std::make_unique<Interceptor>(op)));
    if (reads_through_pointer(op)) {
      implement(kCompositeKey, KernelFunction::makeFromBoxedFunction<&refuse_reader>());
    } else if (op.schema().name() == "aten::data") {
      implement(kCompositeKey, KernelFunction::makeFromBoxedFunction<&follow_data>());
    }
  }

  torch::Library library_{torch::Library::IMPL, "_", kCompositeKey, __FILE__, __LINE__};
  std::mutex mutex_;
  NewOperators* new_operators_;
  std::vector<c10::RegistrationHandleRAII> handles_;
};

}  // namespace

void intercept_operators() {
  // Never destroyed: that would unregister the kernels while other threads may run them.
  static auto* const kRegistrations = new Registrations;
  kRegistrations->add_new_operators();
}

}  // namespace torchc::capture
