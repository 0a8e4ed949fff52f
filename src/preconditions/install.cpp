#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/StringUtil.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "preconditions/table.h"

namespace torchc::preconditions {
namespace {

using c10::DispatchKey;

// A row, with its arguments found in one overload's schema.
struct BoundRow {
  struct Place {
    std::string_view name;
    size_t from_top;  // of the stack; 0 if the overload has no such argument
  };

  void (*check)(Call call);
  std::vector<Place> places;
  bool on_result = false;
};

std::optional<BoundRow> bind(const Row& row, const c10::FunctionSchema& schema) {
  if (row.arguments == "result") return BoundRow{row.check, {{row.arguments, 1}}, true};
  BoundRow bound{row.check, {}};
  for (std::string_view word : c10::split(row.arguments, ' ')) {
    const bool optional = word.ends_with('?');
    if (optional) word.remove_suffix(1);
    BoundRow::Place place{word, 0};
    for (const std::string_view name : c10::split(word, '|')) {
      const auto found = std::ranges::find(schema.arguments(), name, &c10::Argument::name);
      if (found == schema.arguments().end()) continue;
      place = {name, static_cast<size_t>(schema.arguments().end() - found)};
    }
    if (place.from_top == 0 && !optional) return std::nullopt;
    bound.places.push_back(place);
  }
  return bound;
}

// Checks a call, and passes it to whatever would have had it.
class CheckedKernel final : public c10::OperatorKernel {
 public:
  CheckedKernel(const c10::OperatorHandle& handle, DispatchKey key, std::vector<BoundRow> rows)
      : rows_(std::move(rows)) {
    if (key != DispatchKey::BackendSelect || handle.hasKernelForDispatchKey(key)) {
      replaced_.emplace(handle.getComputedKernelForDispatchKey(key));
    }
  }

  void operator()(const c10::OperatorHandle& handle, c10::DispatchKeySet keys,
                  torch::jit::Stack* stack) const {
    check(handle, *stack, false);
    if (replaced_) {
      replaced_->callBoxed(handle, keys, stack);
    } else {
      handle.redispatchBoxed(keys & kAfterBackendSelect, stack);
    }
    check(handle, *stack, true);
  }

 private:
  static constexpr c10::DispatchKeySet kAfterBackendSelect{c10::DispatchKeySet::FULL_AFTER,
                                                           DispatchKey::BackendSelect};

  void check(const c10::OperatorHandle& handle, torch::jit::Stack& stack, bool on_result) const {
    try {
      for (const BoundRow& row : rows_) {
        if (row.on_result == on_result) run(row, stack);
      }
    } catch (const Error& error) {
      // As LibTorch's own exception, which its callers may catch to try another way.
      TORCH_CHECK(false, handle.operator_name().name, ": ", error.what());
    }
  }

  static void run(const BoundRow& row, torch::jit::Stack& stack) {
    c10::SmallVector<Argument, 12> call;
    for (const auto& [name, from_top] : row.places) {
      call.emplace_back(name, from_top == 0 ? nullptr : &stack[stack.size() - from_top]);
    }
    row.check({call.data(), call.size()});
  }

  std::vector<BoundRow> rows_;
  std::optional<c10::SafeKernelFunction> replaced_;
};

// A composite operator runs from its autograd key, and reaches BackendSelect only without one.
std::vector<DispatchKey> keys_for(const Row& row, const c10::OperatorHandle& handle) {
  if (row.key != DispatchKey::BackendSelect) {
    if (!handle.hasComputedKernelForDispatchKey(row.key)) return {};
    return {row.key};
  }
  if (!handle.hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd) ||
      handle.hasKernelForDispatchKey(DispatchKey::CPU)) {
    return {row.key};
  }
  return {row.key, DispatchKey::AutogradCPU, DispatchKey::AutogradCUDA, DispatchKey::AutogradOther};
}

void guard(const c10::OperatorHandle& handle, const std::vector<const Row*>& rows) {
  std::map<DispatchKey, std::vector<BoundRow>> by_key;
  for (const Row* row : rows) {
    if (const std::optional<BoundRow> bound = bind(*row, handle.schema())) {
      for (const DispatchKey key : keys_for(*row, handle)) by_key[key].push_back(*bound);
    }
  }
  // Never destroyed: that would unregister the kernels while other threads may run them.
  static auto* const registrations = new std::vector<c10::RegistrationHandleRAII>;
  for (auto& [key, bound] : by_key) {
    auto kernel = std::make_unique<CheckedKernel>(handle, key, std::move(bound));
    registrations->push_back(c10::Dispatcher::singleton().registerImpl(
        handle.operator_name(), key, c10::KernelFunction::makeFromBoxedFunctor(std::move(kernel)),
        std::nullopt, nullptr, "torchc's preconditions"));
  }
}

}  // namespace

void install() {
  const std::vector<Row> rows = table();
  std::unordered_map<std::string, std::vector<const Row*>> by_name;
  for (const Row& row : rows) {
    for (const std::string_view name : c10::split(row.operators, ' ')) {
      const bool exact = name.starts_with('=');
      by_name[fmt::format("aten::{}", name.substr(exact ? 1 : 0))].push_back(&row);
      if (!exact) by_name[fmt::format("aten::{}_", name)].push_back(&row);
    }
  }
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto found = by_name.find(name.name);
    if (found == by_name.end()) continue;
    if (const auto handle = dispatcher.findSchema(name)) guard(*handle, found->second);
  }
}

}  // namespace torchc::preconditions
