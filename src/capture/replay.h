#pragma once

#include "capture/cuda_replay.h"

namespace torchc::capture {

// Runs a trace again, with the same effects on arguments, gradients and external tensors.
class Replay {
 public:
  explicit Replay(Trace trace) : trace_(std::move(trace)) {}

  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] bool used_cuda_graph() const { return used_cuda_graph_; }

  // The step's tensors, in memory of their own.
  std::vector<at::Tensor> run(at::TensorList arguments);

 private:
  [[nodiscard]] bool can_run_on_copies(at::TensorList inputs) const;
  [[nodiscard]] bool suits_cuda_graph(at::TensorList arguments) const;
  bool run_cuda_graph(at::TensorList arguments, graph::Stack& stack);

  Trace trace_;
  bool tried_cuda_ = false;
  bool used_cuda_graph_ = false;
  std::unique_ptr<CudaReplay> cuda_;
};

}  // namespace torchc::capture
