// Rewrites for inference. They keep results, to rounding, and the outputs' strides.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "graph/graph.h"

namespace torchc::graph {

// The inputs that are usually the same in every call.
class Weights {
 public:
  void add(Slot slot, const c10::IValue& value);

  [[nodiscard]] bool knows(const Operand& operand) const;
  // The value of an operand that it knows. The rewritten graph holds only while that is unchanged.
  c10::IValue rely_on(const Operand& operand);
  [[nodiscard]] bool is_relied_on(Slot slot) const { return relied_on_.contains(slot); }

 private:
  std::unordered_map<Slot, c10::IValue> values_;
  std::unordered_set<Slot> relied_on_;
};

// Without dropout that is off, checks that the inputs have already passed, and no-grad wrappers.
Graph without_idle_nodes(const Graph& graph);
void fold_constants(Graph& graph, Weights& weights);
void remove_dead_nodes(Graph& graph);

// Packs convolutions with the layers after them, and keeps images channels-last in between.
void fuse_convolutions(Graph& graph, Weights& weights);

// For each slot, the node that alone reads it, or else null.
std::vector<Node*> sole_readers(Graph& graph);
// A node whose name has been cleared is one that a rewrite has absorbed.
void remove_absorbed_nodes(Graph& graph);

}  // namespace torchc::graph
