#include "preconditions/fused_sgd.h"

#include <torch/version.h>

#include <algorithm>

#include "preconditions/interpose.h"

namespace torchc::preconditions {
namespace {

constexpr bool kIsBroken = TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR < 14;
constexpr size_t kLists = 3;  // the parameters, their gradients, and their momentum if any

bool is_narrow(const c10::IValue& item) {
  const at::ScalarType dtype = item.toTensor().scalar_type();
  return dtype == at::kHalf || dtype == at::kBFloat16;
}

// The kernel writes a gradient only to unscale it.
void step_one(std::span<const c10::IValue> arguments, size_t place, bool unscales,
              Proceed proceed) {
  torch::jit::Stack stack(arguments.begin(), arguments.end());
  std::vector<std::pair<at::Tensor, at::Tensor>> written;
  for (size_t list = 0; list < kLists; ++list) {
    const c10::ArrayRef<c10::IValue> items = arguments[list].toListRef();
    if (items.empty()) continue;
    const c10::IValue& item = items.at(place);
    const at::Tensor wide = is_narrow(item) ? item.toTensor().to(at::kFloat) : item.toTensor();
    if (is_narrow(item) && (list != 1 || unscales)) written.emplace_back(item.toTensor(), wide);
    stack[list] = c10::List<at::Tensor>({wide});
  }
  proceed(stack);
  for (const auto& [narrow, wide] : written) narrow.copy_(wide);
}

void mend(const c10::OperatorHandle& handle) {
  const size_t count = handle.schema().arguments().size();
  const auto scale =
      static_cast<size_t>(handle.schema().argumentIndexWithName("grad_scale").value());
  interpose(handle, c10::DispatchKey::CPU, [=](torch::jit::Stack& stack, Proceed proceed) {
    const auto arguments = std::span(stack).last(count);
    const c10::ArrayRef<c10::IValue> parameters = arguments[0].toListRef();
    if (std::ranges::none_of(parameters, is_narrow)) return proceed(stack);
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    // One at a time, so that the copies stay small.
    for (size_t place = 0; place < parameters.size(); ++place) {
      step_one(arguments, place, !arguments[scale].isNone(), proceed);
    }
    torch::jit::drop(stack, count);
  });
}

}  // namespace

void mend_fused_sgd() {
  if (!kIsBroken) return;
  for (const char* overload : {"", "tensor_lr"}) {
    mend(c10::Dispatcher::singleton().findSchemaOrThrow("aten::_fused_sgd_", overload));
  }
}

}  // namespace torchc::preconditions
