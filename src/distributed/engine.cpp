#include "distributed/engine.h"

#include <torch/csrc/autograd/engine.h>

namespace torchc::distributed {

void Engine::watch(c10::function_ref<void()> call) {
  if (is_inherited()) {
    fail(ErrorKind::Distributed,
         "a process group cannot be used in a forked child; make a new one there");
  }
  if (failure_) fail(ErrorKind::Distributed, "the process group has failed: {}", failure_->what());
  try {
    reporting_peers(call);
  } catch (...) {
    if (Error error = current_error(); error.kind() == ErrorKind::Distributed)
      failure_ = std::move(error);
    throw;
  }
}

// c10d::Reducer waits only for a work's future, which under NCCL is ready before any peer has
// answered. So the backward also waits for the work, once nothing is left to overlap with it.
c10::intrusive_ptr<c10d::Work> Engine::allreduce(std::vector<at::Tensor>& tensors,
                                                 const c10d::AllreduceOptions& options) {
  c10::intrusive_ptr<c10d::Work> work;
  watch([&] { work = ProcessGroup::allreduce(tensors, options); });
  if (torch::autograd::get_current_graph_task_id() < 0) return work;
  const auto self = c10::intrusive_ptr<Engine>::reclaim_copy(this);
  torch::autograd::Engine::get_default_engine().queue_callback(
      [self, work] { self->watch([&] { work->wait(); }); });
  return work;
}

}  // namespace torchc::distributed
