#include "graph/program.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>

#include "graph/aliases.h"
#include "graph/executor.h"
#include "graph/rewrites.h"
#include "graph/stamp.h"
#include "runtime/recording.h"
#include "runtime/untracked.h"
#include "tuning/matmul.h"
#include "tuning/tuning.h"

namespace torchc::graph {
namespace {

bool is_as_declared(const at::Tensor& tensor, const SlotType& type) {
  if (!tensor.is_cpu() || tensor.layout() != at::kStrided || tensor.is_nested() ||
      tensor.scalar_type() != type.dtype || tensor.dim() != type.rank) {
    return false;
  }
  switch (type.order) {
    case SlotType::Order::RowMajor: return tensor.is_contiguous();
    case SlotType::Order::ChannelsLast: return tensor.is_contiguous(at::MemoryFormat::ChannelsLast);
    case SlotType::Order::Other: break;
  }
  return true;
}

bool depends_on_values(const Node& node) {
  return !node.bodies.empty() || (node.op && (node.op->hasTag(at::Tag::data_dependent_output) ||
                                              node.op->hasTag(at::Tag::dynamic_output_shape)));
}

// Another device's kernels give other strides, which a view that was exported may not fit.
Graph with_lenient_views(Graph graph) {
  static const c10::OperatorHandle kReshape =
      c10::Dispatcher::singleton().findSchemaOrThrow("aten::reshape", "");
  const Aliases aliases(graph);
  for (Node& node : graph.nodes) {
    const bool is_view =
        node.name == "aten::view" && node.op && node.op->schema().overload_name().empty();
    if (is_view && node.result() && !aliases.is_written(*node.result())) node.op = kReshape;
  }
  return graph;
}

}  // namespace

struct Program::Rewritten {
  Rewritten(const Graph& original, const Stack& inputs, const std::vector<bool>& is_steady)
      : graph(without_idle_nodes(original)) {
    // What is made here must serve later calls in any mode.
    const c10::InferenceMode ordinary_tensors(false);
    const at::NoGradGuard no_grad;
    Weights weights;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const bool is_untracked =
          inputs[index].isTensor() && untracked::may_change(inputs[index].toTensor());
      if (is_steady[index] && !is_untracked) weights.add(graph.inputs[index], inputs[index]);
    }
    remove_dead_nodes(graph);
    fold_constants(graph, weights);
    if (at::hasMKLDNN()) fuse_convolutions(graph, weights);
    if (tuning::processor_prefers_onednn()) {
      fuse_linear_layers(graph);
      replace_attention(graph);
    }
    plan_lifetimes(graph);
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (!inputs[index].isTensor() || !weights.is_relied_on(graph.inputs[index])) continue;
      stamps.emplace_back(index, inputs[index].toTensor());
    }
  }

  [[nodiscard]] bool holds_for(const Stack& inputs) const {
    return std::ranges::all_of(stamps, [&](const auto& each) {
      return each.second.matches(inputs[each.first].toTensor());
    });
  }

  Graph graph;
  std::vector<std::pair<size_t, Stamp>> stamps;
};

Program::Program(Graph graph, std::vector<bool> is_weight)
    : graph_(std::make_shared<Graph>(with_lenient_views(std::move(graph)))),
      is_steady_(std::move(is_weight)) {
  const Aliases aliases(*graph_);
  for (size_t index = 0; index < is_steady_.size(); ++index) {
    if (!is_steady_[index] || !aliases.is_written(graph_->inputs[index])) continue;
    is_steady_[index] = false;
    writes_weights_ = true;
  }
}

Program::Program(const Program& other)
    : graph_(other.graph_), is_steady_(other.is_steady_), writes_weights_(other.writes_weights_) {}

Program::~Program() = default;

bool Program::suits_rewrites(const Stack& inputs) const {
  if (!tuning::enabled() || !at::globalContext().userEnabledMkldnn() ||
      at::autocast::is_autocast_enabled(at::kCPU) || inputs.size() != graph_->inputs.size()) {
    return false;
  }
  const bool records = at::GradMode::is_enabled();
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].isDevice() && !inputs[index].toDevice().is_cpu()) return false;
    if (!inputs[index].isTensor()) continue;
    const at::Tensor& tensor = inputs[index].toTensor();
    // An inference tensor does not count the writes to it.
    if (!is_as_declared(tensor, graph_->types[graph_->inputs[index]]) ||
        (records && tensor.requires_grad()) || tensor._fw_grad(0).defined() ||
        (is_steady_[index] && tensor.is_inference())) {
      return false;
    }
  }
  return true;
}

std::shared_ptr<const Program::Rewritten> Program::rewritten_for(const Stack& inputs) {
  const std::lock_guard lock(rewriting_);
  if (!rewritten_ || !rewritten_->holds_for(inputs)) {
    rewritten_.reset();
    rewritten_ = std::make_shared<Rewritten>(*graph_, inputs, is_steady_);
  }
  return rewritten_;
}

// A capture would miss the kernels that bypass the dispatcher, so it gets the graph as one call.
bool Program::run_recorded(Stack& stack) {
  if (writes_weights_ || std::ranges::any_of(graph_->nodes, depends_on_values)) return false;
  const Aliases aliases(*graph_);
  if (std::ranges::any_of(graph_->inputs, [&](Slot input) { return aliases.is_written(input); }))
    return false;
  recording::Listener& listener = recording::Listener::current();
  const c10::impl::ExcludeDispatchKeyGuard unrecorded(recording::kKey);
  const std::shared_ptr<const Rewritten> rewritten = rewritten_for(stack);
  return listener.call_whole(
      stack, [rewritten](Stack& inputs) { graph::run(rewritten->graph, inputs); },
      [rewritten, inputs = stack] { return rewritten->holds_for(inputs); });
}

void Program::run(Stack& stack) {
  std::unique_lock turn(turn_, std::defer_lock);
  if (writes_weights_) turn.lock();
  if (suits_rewrites(stack)) {
    if (!recording::is_active()) return graph::run(rewritten_for(stack)->graph, stack);
    if (run_recorded(stack)) return;
  }
  graph::run(*graph_, stack);
}

}  // namespace torchc::graph
