#pragma once

#include "graph/graph.h"

namespace torchc::graph {

// Has each value freed after its last use. Call it when the nodes are final.
void plan_lifetimes(Graph& graph);

// Replaces the inputs on the stack with the outputs. Threads may run one graph at once.
void run(const Graph& graph, Stack& stack);

// One step of `run`, over a value for each slot.
void run_node(const Node& node, std::vector<c10::IValue>& values, Stack& scratch);

c10::IValue evaluate(const Operand& operand, const std::vector<c10::IValue>& values);

}  // namespace torchc::graph
