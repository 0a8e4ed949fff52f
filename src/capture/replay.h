#pragma once

#include "capture/cuda_replay.h"

namespace torchc::capture {

// Runs a trace again, with the same effects on gradients and external tensors.
class Replay {
 public:
  explicit Replay(Trace trace) : trace_(std::move(trace)) {}

  // Whether the tensors that it uses are still as they were when it was recorded.
  [[nodiscard]] bool is_current() const;
  // Whether each leaf has a gradient, or none, as it had then.
  [[nodiscard]] bool fits_gradients() const;
  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] bool used_cuda_graph() const { return used_cuda_graph_; }

  // The step's tensors, in memory of their own.
  std::vector<at::Tensor> run();

 private:
  Trace trace_;
  bool tried_cuda_ = false;
  bool used_cuda_graph_ = false;
  std::unique_ptr<CudaReplay> cuda_;
};

}  // namespace torchc::capture
