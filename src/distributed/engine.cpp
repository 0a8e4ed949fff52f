#include "distributed/engine.h"

#include <torch/csrc/autograd/engine.h>

namespace torchc::distributed {

void Engine::require_usable() const {
  if (is_inherited()) {
    fail(ErrorKind::Distributed,
         "a process group cannot be used in a forked child; make a new one there");
  }
  if (failed_backward_) throw Error(*failed_backward_);
}

// c10d::Reducer waits only for a work's future, which under NCCL is ready before any peer has
// answered. So the backward also waits for the work, once nothing is left to overlap with it.
c10::intrusive_ptr<c10d::Work> Engine::allreduce(std::vector<at::Tensor>& tensors,
                                                 const c10d::AllreduceOptions& options) {
  require_usable();
  auto work = reporting_peers([&] { return ProcessGroup::allreduce(tensors, options); });
  if (torch::autograd::get_current_graph_task_id() < 0) return work;
  const auto self = c10::intrusive_ptr<Engine>::reclaim_copy(this);
  torch::autograd::Engine::get_default_engine().queue_callback([self, work] {
    try {
      reporting_peers([&] { work->wait(); });
    } catch (...) {
      self->failed_backward_ = current_error();
      throw;
    }
  });
  return work;
}

}  // namespace torchc::distributed
