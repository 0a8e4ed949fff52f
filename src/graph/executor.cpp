#include "graph/executor.h"

#include <fmt/ranges.h>

#include "profiler/span.h"
#include "runtime/error.h"
#include "tensor/properties.h"
#include "tensor/shape_guard.h"

namespace torchc::graph {
namespace {

void store(c10::IValue value, const Result& result, std::vector<c10::IValue>& values) {
  if (!result.unpacked) {
    if (!result.slots.empty()) values[result.slots[0]] = std::move(value);
    return;
  }
  const c10::ArrayRef<c10::IValue> items = value.toListRef();
  if (items.size() != result.slots.size()) {
    fail(ErrorKind::Value, "it gave {} tensors where the graph expects {}", items.size(),
         result.slots.size());
  }
  for (size_t index = 0; index < items.size(); ++index) values[result.slots[index]] = items[index];
}

void check_sizes(const Graph& graph, const Node& node, const std::vector<c10::IValue>& values) {
  for (const Result& result : node.results) {
    for (const Slot slot : result.slots) {
      const std::optional<at::DimVector>& expected = graph.types[slot].sizes;
      if (!expected || values[slot].toTensor().sizes() == at::IntArrayRef(*expected)) continue;
      fail(ErrorKind::Runtime,
           "it cannot be captured, since the shape of its result depends on values: it was [{}], "
           "and is now [{}]",
           fmt::join(*expected, ", "), fmt::join(values[slot].toTensor().sizes(), ", "));
    }
  }
}

}  // namespace

c10::IValue evaluate(const Operand& operand, const std::vector<c10::IValue>& values) {
  if (operand.kind == Operand::Kind::List) {
    c10::impl::GenericList list(operand.item_type);
    list.reserve(operand.items.size());
    for (const Operand& item : operand.items) list.push_back(evaluate(item, values));
    return list;
  }
  const c10::IValue& value = operand.is_slot() ? values[operand.slot] : operand.constant;
  switch (operand.cast) {
    case Operand::Cast::Tensor: return tensor::from_number(value.toScalar());
    case Operand::Cast::Int: return value.toScalar().toLong();
    case Operand::Cast::Float: return value.toScalar().toDouble();
    case Operand::Cast::None: break;
  }
  return value;
}

void run_node(const Node& node, std::vector<c10::IValue>& values, Stack& scratch) {
  scratch.clear();
  for (const Operand& operand : node.operands) scratch.push_back(evaluate(operand, values));
  if (node.op) {
    const tensor::ShapeGuards shapes = tensor::guard_written_shapes(node.op->schema(), scratch);
    node.op->callBoxed(scratch);
  } else {
    const profiler::Span span("model", node.name, scratch);
    node.kernel(scratch);
  }
  if (scratch.size() != node.results.size()) {
    fail(ErrorKind::Value, "it gave {} results where the graph expects {}", scratch.size(),
         node.results.size());
  }
  for (size_t index = 0; index < scratch.size(); ++index) {
    store(std::move(scratch[index]), node.results[index], values);
  }
}

void plan_lifetimes(Graph& graph) {
  std::vector<bool> needed_later(graph.types.size());
  for_each_read(graph.outputs, [&](const Operand& read) { needed_later[read.slot] = true; });
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    node->expiring.clear();
    const auto mention = [&](Slot slot) {
      if (!needed_later[slot]) node->expiring.push_back(slot);
      needed_later[slot] = true;
    };
    for (const Result& result : node->results) std::ranges::for_each(result.slots, mention);
    for_each_read(node->operands, [&](const Operand& read) { mention(read.slot); });
  }
}

void run(const Graph& graph, Stack& stack) {
  if (stack.size() != graph.inputs.size()) {
    fail(ErrorKind::Value, "the graph takes {} inputs, but got {}", graph.inputs.size(),
         stack.size());
  }
  std::vector<c10::IValue> values(graph.types.size());
  for (size_t index = 0; index < stack.size(); ++index) {
    values[graph.inputs[index]] = std::move(stack[index]);
  }
  for (const Node& node : graph.nodes) {
    try {
      run_node(node, values, stack);
      check_sizes(graph, node, values);
    } catch (...) {
      const Error error = current_error();
      throw Error(error.kind(), fmt::format("{}: {}", node.name, error.what()), error.tag());
    }
    for (const Slot slot : node.expiring) values[slot] = c10::IValue();
  }
  stack.clear();
  for (const Operand& output : graph.outputs) stack.push_back(evaluate(output, values));
}

}  // namespace torchc::graph
