#pragma once

#include <mutex>

#include "graph/graph.h"

namespace torchc::graph {

// A graph that is ready to be called, by many threads at once. Calls that need no gradients run a
// rewritten graph, which is made again when the weights that it was made from have changed.
class Program {
 public:
  // `is_weight` tells, for each input, whether it is usually the same in every call.
  Program(Graph graph, std::vector<bool> is_weight);
  // The copy is for other weights.
  Program(const Program& other);
  Program& operator=(const Program&) = delete;
  ~Program();

  // Replaces the inputs on the stack with the outputs. Calls that change weights take turns.
  void run(Stack& stack);

 private:
  struct Plan;
  struct Rewritten;

  [[nodiscard]] bool suits_rewrites(const Stack& inputs) const;
  std::shared_ptr<const Rewritten> rewritten_for(const Stack& inputs);
  bool run_recorded(Stack& stack);

  std::shared_ptr<const Plan> plan_;
  std::mutex turn_;
  std::mutex rewriting_;
  std::shared_ptr<const Rewritten> rewritten_;
};

}  // namespace torchc::graph
