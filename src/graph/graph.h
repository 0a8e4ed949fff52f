// A program as a list of calls over numbered values.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/stack.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace torchc::graph {

using Stack = torch::jit::Stack;

// The number of a value. Each is written once, by one node or as an input.
using Slot = uint32_t;

// An argument of a call: a constant, a slot's value, or a list of operands.
struct Operand {
  enum class Kind : uint8_t { Constant, Slot, List };
  // What a number that is known only at run time must become, to fit its parameter.
  enum class Cast : uint8_t { None, Tensor, Int, Float };

  static Operand of(c10::IValue constant) { return {.constant = std::move(constant)}; }
  static Operand in(Slot slot) { return {.kind = Kind::Slot, .slot = slot}; }
  static Operand list(c10::TypePtr item_type, std::vector<Operand> items) {
    return {.kind = Kind::List, .item_type = std::move(item_type), .items = std::move(items)};
  }

  [[nodiscard]] bool is_constant() const { return kind == Kind::Constant; }
  [[nodiscard]] bool is_slot() const { return kind == Kind::Slot; }

  Kind kind = Kind::Constant;
  Cast cast = Cast::None;
  Slot slot = 0;
  c10::IValue constant;
  c10::TypePtr item_type;
  std::vector<Operand> items;
};

// Calls `visit` with each operand in `operands`, at any depth, that reads a slot.
template <class Operands, class Visit>
void for_each_read(Operands& operands, const Visit& visit) {
  for (auto& operand : operands) {
    if (operand.is_slot()) visit(operand);
    for_each_read(operand.items, visit);
  }
}

// Where one result of a call goes: to one slot, to none, or item by item to several.
struct Result {
  std::vector<Slot> slots;
  bool unpacked = false;
};

// Replaces the arguments on the stack with the results. Threads may call it at once.
using Kernel = std::function<void(Stack&)>;

struct Graph;

struct Node {
  // `aten::add`. Rewrites match on it.
  std::string name;
  // The operator to call, with one operand for each argument of its schema; or else `kernel`.
  std::optional<c10::OperatorHandle> op;
  Kernel kernel;
  // The graphs that `kernel` runs.
  std::vector<std::shared_ptr<const Graph>> bodies;
  std::vector<Operand> operands;
  std::vector<Result> results;
  // Dead once this node has run. Set by `plan_lifetimes`.
  std::vector<Slot> expiring;

  // A call of an operator such as `aten::add`, with defaults for the operands that are left out.
  static Node call(const char* name, const char* overload, std::vector<Operand> operands,
                   Slot result);

  // The operand for the schema's argument of that name, if it has one.
  [[nodiscard]] const Operand* find(std::string_view argument) const;
  // The only result's slot, if there is just one.
  [[nodiscard]] std::optional<Slot> result() const;
};

// What is known of a value before the graph runs.
struct SlotType {
  enum class Order : uint8_t { Other, RowMajor, ChannelsLast };

  // Row-major if the strides fit both.
  static Order order_of(at::IntArrayRef sizes, at::IntArrayRef strides);

  bool is_tensor = false;
  at::ScalarType dtype = at::ScalarType::Undefined;
  int64_t rank = 0;
  // Of the strides, as long as the inputs' strides are in the order of their own types.
  Order order = Order::Other;
  // If the nodes after it were made for just these sizes. A run that meets others fails.
  std::optional<at::DimVector> sizes;
};

struct Graph {
  Slot add_slot(SlotType type = {}) {
    types.push_back(std::move(type));
    return static_cast<Slot>(types.size() - 1);
  }

  std::vector<SlotType> types;  // one for each slot
  std::vector<Slot> inputs;
  std::vector<Node> nodes;
  std::vector<Operand> outputs;
};

}  // namespace torchc::graph
