#include "capture/replay.h"

#include "graph/executor.h"
#include "profiler/span.h"

namespace torchc::capture {

bool Replay::is_current() const {
  return std::ranges::all_of(trace_.externals, &External::is_unchanged) &&
         std::ranges::all_of(trace_.conditions, [](const auto& holds) { return holds(); });
}

bool Replay::fits_gradients() const {
  return std::ranges::equal(
      trace_.leaves, trace_.had_gradient,
      [](const at::Tensor& leaf, bool had) { return leaf.grad().defined() == had; });
}

std::vector<at::Tensor> Replay::run() {
  const profiler::Span span("capture", "replay");
  // Autograd and autocast have had their say: the trace holds the calls that they made.
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  used_cuda_graph_ = cuda_ && cuda_->is_free(trace_);
  graph::Stack stack;
  stack.reserve(trace_.graph.outputs.size());
  for (const at::Tensor& leaf : trace_.leaves)
    stack.push_back(leaf.grad().defined() ? leaf.grad() : c10::IValue());
  if (!std::exchange(tried_cuda_, true)) {
    cuda_ = CudaReplay::build(trace_, stack);
    used_cuda_graph_ = cuda_ != nullptr;
  }
  if (used_cuda_graph_) {
    cuda_->run(stack);
  } else {
    graph::run(trace_.graph, stack);
  }

  for (const External& external : trace_.externals) {
    if (external.written && !external.tensor.is_inference())
      external.tensor.unsafeGetTensorImpl()->bump_version();
  }
  auto next = stack.begin();
  for (const at::Tensor& leaf : trace_.leaves) {
    leaf.mutable_grad() = next->isNone() ? at::Tensor() : next->toTensor();
    ++next;
  }
  std::vector<at::Tensor> outputs;
  for (; next != stack.end(); ++next) {
    const at::Tensor output = std::move(*next).toTensor();
    const bool is_alone =
        output.use_count() == 1 && (!output.has_storage() || output.storage().use_count() == 1);
    outputs.push_back(is_alone ? output : output.clone());
  }
  return outputs;
}

}  // namespace torchc::capture
