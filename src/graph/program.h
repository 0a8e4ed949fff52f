#pragma once

#include <mutex>

#include "graph/graph.h"

namespace torchc::graph {

// A graph that is ready to be called, by many threads at once.
class Program {
 public:
  // `is_weight` tells, for each input, whether it is usually the same tensor in every call.
  Program(Graph graph, std::vector<bool> is_weight);
  // The copy is for other weights.
  Program(const Program& other);
  Program& operator=(const Program&) = delete;
  ~Program();

  // Replaces the inputs on the stack with the outputs. Calls that change weights take turns.
  void run(Stack& stack);

 private:
  std::shared_ptr<const Graph> graph_;
  std::vector<bool> is_weight_;
  bool writes_weights_ = false;
  std::mutex turn_;
};

}  // namespace torchc::graph
