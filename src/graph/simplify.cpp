#include <ranges>

#include "graph/aliases.h"
#include "graph/control.h"
#include "graph/executor.h"
#include "graph/rewrites.h"

namespace torchc::graph {
namespace {

// What folded constants may add to a model's memory.
constexpr size_t kMaxFoldedBytes = 64 << 20;

bool is_idle_dropout(const Node& node) {
  const Operand* train = node.find("train");
  return train != nullptr && train->constant.isBool() && !train->constant.toBool() &&
         node.name.starts_with("aten::") && node.name.find("dropout") != std::string::npos &&
         node.result();
}

bool is_pure(const Node& node) {
  if (!node.op) return node.bodies.empty();
  return node.name.starts_with("aten::") && !node.results.empty() &&
         !node.op->hasTag(at::Tag::nondeterministic_seeded) && written_slots(node).empty();
}

template <class Test>
bool any_result(const Node& node, const Test& test) {
  return std::ranges::any_of(
      node.results, [&](const Result& result) { return std::ranges::any_of(result.slots, test); });
}

void replace(Operand& read, Operand replacement) {
  if (read.cast != Operand::Cast::None) replacement.cast = read.cast;
  read = std::move(replacement);
}

// Adds the nodes of `source` to `target`, and gives its outputs there.
Operands append(const Graph& source, const Operands& inputs, Graph& target) {
  Operands moved(source.types.size());
  for (size_t index = 0; index < inputs.size(); ++index)
    moved[source.inputs[index]] = inputs[index];
  const auto translated = [&](Operands operands) {
    for_each_read(operands, [&](Operand& read) { replace(read, moved[read.slot]); });
    return operands;
  };
  for (Node node : source.nodes) {
    node.operands = translated(std::move(node.operands));
    if (node.name == kWithoutGrad) {
      const Operands outputs = append(*node.bodies[0], node.operands, target);
      for (size_t index = 0; index < outputs.size(); ++index) {
        for (const Slot slot : node.results[index].slots) moved[slot] = outputs[index];
      }
    } else if (is_idle_dropout(node)) {
      moved[*node.result()] = node.operands[0];
    } else if (node.name != "aten::_assert_tensor_metadata") {
      for (Result& result : node.results) {
        for (Slot& slot : result.slots) {
          moved[slot] = Operand::in(target.add_slot(source.types[slot]));
          slot = moved[slot].slot;
        }
      }
      target.nodes.push_back(std::move(node));
    }
  }
  return translated(source.outputs);
}

size_t new_bytes(const c10::IValue& value) {
  const bool is_new = value.isTensor() && value.toTensor().has_storage() &&
                      value.toTensor().storage().use_count() == 1;
  return is_new ? value.toTensor().storage().nbytes() : 0;
}

}  // namespace

void Weights::add(Slot slot, const c10::IValue& value) { values_[slot] = value; }

bool Weights::knows(const Operand& operand) const {
  if (operand.is_slot()) return values_.contains(operand.slot);
  return std::ranges::all_of(operand.items, [&](const Operand& item) { return knows(item); });
}

c10::IValue Weights::rely_on(const Operand& operand) {
  Operand known = operand;
  std::span<Operand> whole(&known, 1);
  for_each_read(whole, [&](Operand& read) {
    relied_on_.insert(read.slot);
    replace(read, Operand::of(values_.at(read.slot)));
  });
  return evaluate(known, {});
}

Graph without_idle_nodes(const Graph& graph) {
  Graph plain;
  Operands inputs;
  for (const Slot slot : graph.inputs) {
    plain.inputs.push_back(plain.add_slot(graph.types[slot]));
    inputs.push_back(Operand::in(plain.inputs.back()));
  }
  plain.outputs = append(graph, inputs, plain);
  return plain;
}

void fold_constants(Graph& graph, Weights& weights) {
  const Aliases aliases(graph);
  std::vector<c10::IValue> values(graph.types.size());
  std::vector<bool> is_folded(values.size());
  const auto substitute = [&](Operand& read) {
    if (is_folded[read.slot]) replace(read, Operand::of(values[read.slot]));
  };
  size_t held_bytes = 0;
  Stack scratch;
  for (Node& node : graph.nodes) {
    for_each_read(node.operands, substitute);
    // A constant serves every call, so no node or caller may change it.
    const auto escapes = [&](Slot slot) {
      return aliases.is_written(slot) || aliases.is_returned(slot);
    };
    const auto is_known = [&](const Operand& operand) { return weights.knows(operand); };
    if (!is_pure(node) || !std::ranges::all_of(node.operands, is_known) ||
        any_result(node, escapes) || held_bytes > kMaxFoldedBytes) {
      continue;
    }
    for (Operand& operand : node.operands) operand = Operand::of(weights.rely_on(operand));
    run_node(node, values, scratch);
    for (const Result& result : node.results) {
      for (const Slot slot : result.slots) held_bytes += new_bytes(values[slot]);
    }
    if (held_bytes > kMaxFoldedBytes) continue;
    for (const Result& result : node.results) {
      for (const Slot slot : result.slots) is_folded[slot] = true;
    }
    node.name.clear();
  }
  remove_absorbed_nodes(graph);
}

void remove_dead_nodes(Graph& graph) {
  std::vector<bool> is_read(graph.types.size());
  const auto note = [&](const Operand& read) { is_read[read.slot] = true; };
  for_each_read(graph.outputs, note);
  for (Node& node : std::views::reverse(graph.nodes)) {
    if (is_pure(node) && !any_result(node, [&](Slot slot) -> bool { return is_read[slot]; })) {
      node.name.clear();
    } else {
      for_each_read(node.operands, note);
    }
  }
  remove_absorbed_nodes(graph);
}

std::vector<Node*> sole_readers(Graph& graph) {
  const Aliases aliases(graph);
  std::vector<Node*> readers(graph.types.size());
  for (Node& node : graph.nodes) {
    for_each_read(node.operands, [&](const Operand& read) {
      if (aliases.reads(read.slot) == 1) readers[read.slot] = &node;
    });
  }
  return readers;
}

void remove_absorbed_nodes(Graph& graph) {
  std::erase_if(graph.nodes, [](const Node& node) { return node.name.empty(); });
}

}  // namespace torchc::graph
