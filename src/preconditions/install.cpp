#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/StringUtil.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "preconditions/fused_sgd.h"
#include "preconditions/interpose.h"
#include "preconditions/structure.h"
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

void run(const BoundRow& row, torch::jit::Stack& stack) {
  c10::SmallVector<Argument, 12> call;
  for (const auto& [name, from_top] : row.places) {
    call.emplace_back(name, from_top == 0 ? nullptr : &stack[stack.size() - from_top]);
  }
  row.check({call.data(), call.size()});
}

Interposed checking(const c10::OperatorHandle& handle, std::vector<BoundRow> rows) {
  return [handle, rows = std::move(rows)](torch::jit::Stack& stack, Proceed proceed) {
    const auto check = [&](bool on_result) {
      for (const BoundRow& row : rows) {
        if (row.on_result == on_result) check_for(handle, [&] { run(row, stack); });
      }
    };
    check(false);
    proceed(stack);
    check(true);
  };
}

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
  for (auto& [key, bound] : by_key) interpose(handle, key, checking(handle, std::move(bound)));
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
    const std::optional<c10::OperatorHandle> handle = dispatcher.findSchema(name);
    if (!handle) continue;
    guard_structures(*handle);
    if (const auto found = by_name.find(name.name); found != by_name.end())
      guard(*handle, found->second);
  }
  mend_fused_sgd();
}

}  // namespace torchc::preconditions
