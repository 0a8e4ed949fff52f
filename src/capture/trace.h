#pragma once

#include "capture/dependencies.h"
#include "graph/graph.h"

namespace torchc::capture {

// One run of a step, as a graph. Its inputs are the gradients that `leaves` had before the step,
// None where they had none, and then the arguments. Its outputs are those gradients after it, and
// then the step's tensors.
struct Trace {
  // How a leaf's gradient lay before the step.
  struct Gradient {
    explicit Gradient(const at::Tensor& gradient);
    bool operator==(const Gradient& other) const = default;

    c10::DispatchKeySet keys;  // empty if there was none
    at::DimVector strides;
  };

  graph::Graph graph;
  Dependencies dependencies;
  std::vector<at::Tensor> leaves;
  std::vector<Gradient> gradients;
  std::vector<bool> writes_input;
  // The inputs' storage offsets, if a call names a place in an input's storage.
  std::vector<int64_t> offsets;
  // Whether any argument, or any operator's first result, was on the CPU.
  bool uses_cpu = false;

  // The graph's inputs, as they are now.
  [[nodiscard]] std::vector<at::Tensor> inputs_for(at::TensorList arguments) const;
  // Whether a call with these, of the recorded signature, runs the same operators.
  [[nodiscard]] bool fits(at::TensorList arguments) const;
};

}  // namespace torchc::capture
