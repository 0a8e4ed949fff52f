#pragma once

#include "graph/graph.h"

namespace torchc::capture {

// A tensor that the step uses but did not make: a parameter, a buffer, a constant.
struct External {
  explicit External(const at::Tensor& used);

  // Whether the recorded calls still fit it.
  [[nodiscard]] bool is_unchanged() const;

  at::Tensor tensor;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  caffe2::TypeMeta dtype;
  const void* data;
  bool requires_grad;
  bool written = false;
};

// One run of a step, as a graph. Its inputs are the gradients that `leaves` had before the step,
// None where they had none. Its outputs are those gradients after it, then the step's tensors.
struct Trace {
  graph::Graph graph;
  std::vector<External> externals;
  std::vector<std::function<bool()>> conditions;  // under which its calls are valid
  std::vector<at::Tensor> leaves;
  std::vector<bool> had_gradient;
  // Whether any operator's first result was on the CPU.
  bool uses_cpu = false;
  // False if the step used a leaf whose gradient had not been noted. It cannot be replayed then.
  bool is_complete = false;

  [[nodiscard]] bool writes(const at::Tensor& external) const;
};

}  // namespace torchc::capture
