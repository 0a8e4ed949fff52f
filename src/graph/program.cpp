#include "graph/program.h"

#include "graph/aliases.h"
#include "graph/executor.h"

namespace torchc::graph {

Program::Program(Graph graph, std::vector<bool> is_weight)
    : graph_(std::make_shared<Graph>(std::move(graph))), is_weight_(std::move(is_weight)) {
  const Aliases aliases(*graph_);
  for (size_t index = 0; index < is_weight_.size(); ++index) {
    if (is_weight_[index] && aliases.is_written(graph_->inputs[index])) writes_weights_ = true;
  }
}

Program::Program(const Program& other)
    : graph_(other.graph_), is_weight_(other.is_weight_), writes_weights_(other.writes_weights_) {}

Program::~Program() = default;

void Program::run(Stack& stack) {
  std::unique_lock turn(turn_, std::defer_lock);
  if (writes_weights_) turn.lock();
  graph::run(*graph_, stack);
}

}  // namespace torchc::graph
