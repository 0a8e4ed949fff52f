#include "capture/cuda_replay.h"

#include <c10/core/DeviceGuard.h>

#include "capture/side_work.h"
#include "cuda/toolkit.h"
#include "graph/executor.h"
#include "runtime/error.h"

namespace torchc::capture {
namespace {

using graph::Node;
using graph::Operand;

// A CUDA graph would miss work on the CPU, and would fix the value of a CPU tensor for ever.
std::optional<at::Device> only_gpu(const Trace& trace, const graph::Stack& inputs) {
  std::optional<at::Device> gpu;
  bool elsewhere = trace.uses_cpu;
  const auto note = [&](const at::Tensor& tensor) {
    if (!gpu) gpu = tensor.device();
    elsewhere |= !tensor.is_cuda() || tensor.device() != *gpu;
  };
  for (const c10::IValue& input : inputs) {
    if (input.isTensor()) note(input.toTensor());
  }
  for (const External& external : trace.dependencies.tensors()) {
    if (external.is_operand && !external.tensor.unsafeGetTensorImpl()->is_wrapped_number()) {
      note(external.tensor);
    }
  }
  return elsewhere ? std::nullopt : gpu;
}

std::vector<bool> slots_read(const graph::Graph& graph) {
  std::vector<bool> read(graph.types.size());
  const auto note = [&](const Operand& operand) { read[operand.slot] = true; };
  for (const Node& node : graph.nodes) graph::for_each_read(node.operands, note);
  graph::for_each_read(graph.outputs, note);
  return read;
}

size_t uses_of(const c10::IValue& value) {
  return value.isTensor() ? value.toTensor().use_count() + value.toTensor().storage().use_count()
                          : 0;
}

}  // namespace

std::unique_ptr<CudaReplay> CudaReplay::build(const Trace& trace, const graph::Stack& inputs) {
  const std::optional<at::Device> gpu = only_gpu(trace, inputs);
  if (!gpu || !cuda::toolkit::is_built()) return nullptr;
  const graph::Graph& graph = trace.graph;
  auto replay = std::make_unique<CudaReplay>();
  {
    std::vector<c10::IValue> values(graph.types.size());
    const std::vector<bool> read = slots_read(graph);
    for (size_t index = 0; index < inputs.size(); ++index) {
      const graph::Slot slot = graph.inputs[index];
      if (read[slot] && inputs[index].isTensor())
        values[slot] = at::empty_like(inputs[index].toTensor());
      replay->inputs_.push_back(values[slot]);
    }

    const c10::DeviceGuard on_gpu(*gpu);
    const auto graph_streams = cuda::toolkit::take_graph_streams();
    const std::vector<bool> is_side_work = find_side_work(trace);
    for (auto node = graph.nodes.begin(); node != graph.nodes.end();) {
      if (stays_on_host(*node)) {
        graph::Stack operands;
        for (const Operand& operand : node->operands)
          operands.push_back(graph::evaluate(operand, values));
        replay->stages_.emplace_back([kernel = node++->kernel, operands] {
          graph::Stack stack = operands;
          kernel(stack);
        });
        continue;
      }
      try {
        replay->stages_.push_back(
            cuda::toolkit::capture_graph(graph_streams, [&](c10::Stream main, c10::Stream side) {
              TwoStreams streams(main, side, values);
              // A capture cannot end, even in failure, while a stream is forked from it.
              try {
                for (; node != graph.nodes.end() && !stays_on_host(*node); ++node) {
                  streams.run(*node, is_side_work[node - graph.nodes.begin()]);
                }
              } catch (...) {
                streams.join();
                throw;
              }
              streams.join();
            }));
      } catch (const std::exception&) {
        // Some kernel waits for the GPU. Nothing has run, so the executor can take over.
        return nullptr;
      }
    }
    for (const Operand& output : graph.outputs)
      replay->outputs_.push_back(graph::evaluate(output, values));
  }
  for (size_t index = 0; index < trace.leaves.size(); ++index) {
    replay->resting_uses_.push_back(uses_of(replay->outputs_[index]));
  }
  return replay;
}

bool CudaReplay::is_free(const Trace& trace) const {
  for (size_t index = 0; index < trace.leaves.size(); ++index) {
    const c10::IValue& gradient = outputs_[index];
    const bool on_leaf =
        gradient.isTensor() && gradient.toTensor().is_same(trace.leaves[index].grad());
    if (uses_of(gradient) > resting_uses_[index] + (on_leaf ? 1 : 0)) return false;
  }
  return true;
}

void CudaReplay::run(graph::Stack& stack) {
  for (size_t index = 0; index < stack.size(); ++index) {
    if (inputs_[index].isTensor() && !inputs_[index].isSameIdentity(stack[index])) {
      inputs_[index].toTensor().copy_(stack[index].toTensor());
    }
  }
  for (const std::function<void()>& stage : stages_) stage();
  stack = outputs_;
}

}  // namespace torchc::capture
