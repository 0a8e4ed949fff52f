#pragma once

#include "capture/dependencies.h"
#include "graph/graph.h"

namespace torchc::capture {

// It keeps the tensor's address from being reused. A strong reference would change what autograd
// does, which counts them to decide whether to copy a gradient.
using WeakTensor = c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;

// One run of a step, as a graph. Its inputs are the gradients that `leaves` had before the step,
// None where they had none, and then the arguments. Its outputs are those gradients after it, and
// then the step's tensors.
struct Trace {
  // How a leaf's gradient was before the step.
  struct Gradient {
    explicit Gradient(const at::Tensor& gradient);

    [[nodiscard]] bool fits(const at::Tensor& gradient) const;

    WeakTensor tensor;
    c10::DispatchKeySet keys;  // empty if there was none
    at::DimVector strides;
    // The step may also know it by another name, so no other tensor can stand in for it.
    bool is_pinned = false;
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
