#pragma once

#include "capture/trace.h"

namespace torchc::capture {

// A trace as CUDA graphs: one for each stretch of operators between optimizer steps. Those steps
// stay on the host, so that they see changed learning rates and loaded state.
class CudaReplay {
 public:
  // Null unless every operator of the trace runs on one GPU, and can be put in a CUDA graph.
  static std::unique_ptr<CudaReplay> build(const Trace& trace, const graph::Stack& inputs);

  // A CUDA graph writes to the same memory each time, so it must wait while anything other than
  // its leaf holds a gradient from the last replay.
  [[nodiscard]] bool is_free(const Trace& trace) const;

  // Replaces the graph's inputs with its outputs, which the next run overwrites.
  void run(graph::Stack& stack);
  [[nodiscard]] const at::Tensor& copy_of_input(size_t place) const {
    return inputs_[place].toTensor();
  }

 private:
  std::vector<c10::IValue> inputs_;
  std::vector<std::function<void()>> stages_;
  std::vector<c10::IValue> outputs_;
  std::vector<size_t> resting_uses_;
};

}  // namespace torchc::capture
