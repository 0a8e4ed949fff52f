#include "capture/replay.h"

#include "graph/executor.h"
#include "profiler/span.h"
#include "runtime/storage_watch.h"

namespace torchc::capture {
namespace {

// The layers that count writes are left out of a replay.
void count_write(const at::Tensor& tensor) {
  if (!tensor.is_inference()) tensor.unsafeGetTensorImpl()->bump_version();
  if (tensor.has_storage()) note_write(tensor.storage());
}

}  // namespace

// A CUDA graph works on copies of the arguments, which must not show.
bool Replay::can_run_on_copies(at::TensorList inputs) const {
  for (size_t index = trace_.leaves.size(); index < inputs.size(); ++index) {
    const at::Tensor& argument = inputs[index];
    const auto conflicts = [&](const at::Tensor& other, bool is_written) {
      return (is_written || trace_.writes_input[index]) && overlap(argument, other);
    };
    if (!argument.is_non_overlapping_and_dense() || argument.is_conj() || argument.is_neg()) {
      return false;
    }
    for (size_t other = 0; other < inputs.size(); ++other) {
      if (other != index && conflicts(inputs[other], trace_.writes_input[other])) return false;
    }
    for (const External& external : trace_.dependencies.tensors()) {
      if (conflicts(external.tensor, external.written)) return false;
    }
  }
  return trace_.offsets.empty();
}

bool Replay::suits_cuda_graph(at::TensorList arguments) const {
  // This counts references to the gradients, so it comes before any more are taken.
  return !trace_.uses_cpu && (cuda_ ? cuda_->is_free(trace_) : !tried_cuda_) &&
         can_run_on_copies(trace_.inputs_for(arguments));
}

bool Replay::run_cuda_graph(at::TensorList arguments, graph::Stack& stack) {
  if (!std::exchange(tried_cuda_, true)) cuda_ = CudaReplay::build(trace_, stack);
  if (!cuda_) return false;
  cuda_->run(stack);
  for (size_t index = 0; index < arguments.size(); ++index) {
    const size_t place = trace_.leaves.size() + index;
    if (trace_.writes_input[place]) arguments[index].copy_(cuda_->copy_of_input(place));
  }
  return true;
}

std::vector<at::Tensor> Replay::run(at::TensorList arguments) {
  const profiler::Span span("capture", "replay");
  // Autograd and autocast have had their say: the trace holds the calls that they made.
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  const bool suits_gpu = suits_cuda_graph(arguments);
  graph::Stack stack;
  stack.reserve(std::max(trace_.graph.inputs.size(), trace_.graph.outputs.size()));
  for (at::Tensor& input : trace_.inputs_for(arguments)) {
    if (trace_.writes_input[stack.size()]) count_write(input);
    stack.push_back(input.defined() ? std::move(input) : c10::IValue());
  }
  for (const External& external : trace_.dependencies.tensors()) {
    if (external.written) count_write(external.tensor);
  }
  used_cuda_graph_ = suits_gpu && run_cuda_graph(arguments, stack);
  if (!used_cuda_graph_) graph::run(trace_.graph, stack);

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
