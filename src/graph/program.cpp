#include "graph/program.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>

#include "cuda/devices.h"
#include "graph/aliases.h"
#include "graph/executor.h"
#include "graph/rewrites.h"
#include "graph/stamp.h"
#include "runtime/recording.h"
#include "runtime/untracked.h"
#include "tuning/tuning.h"

namespace torchc::graph {
namespace {

bool is_as_declared(const at::Tensor& tensor, const SlotType& type, at::Device device) {
  if (tensor.device() != device || tensor.layout() != at::kStrided || tensor.is_nested() ||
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

// Where the call runs: the device of its first tensor.
at::Device device_of(const Stack& inputs) {
  const auto first = std::ranges::find_if(inputs, &c10::IValue::isTensor);
  return first == inputs.end() ? at::Device(at::kCPU) : first->toTensor().device();
}

bool depends_on_values(const Node& node) {
  return !node.bodies.empty() || (node.op && (node.op->hasTag(at::Tag::data_dependent_output) ||
                                              node.op->hasTag(at::Tag::dynamic_output_shape)));
}

// Another device's kernels give other strides, which a view that was exported may not fit.
void make_views_lenient(Graph& graph, const Aliases& aliases) {
  static const c10::OperatorHandle kReshape =
      c10::Dispatcher::singleton().findSchemaOrThrow("aten::reshape", "");
  for (Node& node : graph.nodes) {
    const bool is_view =
        node.name == "aten::view" && node.op && node.op->schema().overload_name().empty();
    if (is_view && node.result() && !aliases.is_written(*node.result())) node.op = kReshape;
  }
}

}  // namespace

struct Program::Plan {
  Graph graph;
  std::vector<bool> is_steady;  // for each input: a weight that the graph does not change
  bool writes_weights = false;
  bool is_replayable_whole = false;
};

struct Program::Rewritten {
  Rewritten(const Graph& original, const Stack& inputs, const std::vector<bool>& is_steady)
      : graph(without_idle_nodes(original)), device(device_of(inputs)) {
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
    if (device.is_cuda() || at::hasMKLDNN()) fuse_convolutions(graph, weights);
    plan_lifetimes(graph);
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (!inputs[index].isTensor() || !weights.is_relied_on(graph.inputs[index])) continue;
      stamps.emplace_back(index, inputs[index].toTensor());
    }
    // Later calls may come on other streams.
    if (device.is_cuda()) cuda::synchronize(device);
  }

  [[nodiscard]] bool holds_for(const Stack& inputs) const {
    return device == device_of(inputs) && std::ranges::all_of(stamps, [&](const auto& each) {
             return each.second.matches(inputs[each.first].toTensor());
           });
  }

  Graph graph;
  at::Device device;
  std::vector<std::pair<size_t, Stamp>> stamps;
};

Program::Program(Graph graph, std::vector<bool> is_weight) {
  const Aliases aliases(graph);
  make_views_lenient(graph, aliases);
  auto plan = std::make_shared<Plan>(Plan{std::move(graph), std::move(is_weight)});
  plan->is_replayable_whole = std::ranges::none_of(plan->graph.nodes, depends_on_values);
  for (size_t index = 0; index < plan->is_steady.size(); ++index) {
    if (!aliases.is_written(plan->graph.inputs[index])) continue;
    plan->is_replayable_whole = false;
    plan->writes_weights = plan->writes_weights || plan->is_steady[index];
    plan->is_steady[index] = false;
  }
  plan_ = std::move(plan);
}

Program::Program(const Program& other) : plan_(other.plan_) {}

Program::~Program() = default;

bool Program::suits_rewrites(const Stack& inputs) const {
  const at::Device device = device_of(inputs);
  const bool has_kernels = device.is_cpu()
                               ? at::globalContext().userEnabledMkldnn()
                               : device.is_cuda() && at::globalContext().userEnabledCuDNN();
  if (!tuning::enabled() || !has_kernels || at::autocast::is_autocast_enabled(device.type()) ||
      inputs.size() != plan_->graph.inputs.size()) {
    return false;
  }
  const bool records = at::GradMode::is_enabled();
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].isDevice() && inputs[index].toDevice().type() != device.type()) return false;
    if (!inputs[index].isTensor()) continue;
    const at::Tensor& tensor = inputs[index].toTensor();
    // An inference tensor does not count the writes to it.
    if (!is_as_declared(tensor, plan_->graph.types[plan_->graph.inputs[index]], device) ||
        (records && tensor.requires_grad()) || tensor._fw_grad(0).defined() ||
        (plan_->is_steady[index] && tensor.is_inference())) {
      return false;
    }
  }
  return true;
}

std::shared_ptr<const Program::Rewritten> Program::rewritten_for(const Stack& inputs) {
  const std::lock_guard lock(rewriting_);
  if (!rewritten_ || !rewritten_->holds_for(inputs)) {
    rewritten_.reset();
    rewritten_ = std::make_shared<Rewritten>(plan_->graph, inputs, plan_->is_steady);
  }
  return rewritten_;
}

// A capture would miss the kernels that bypass the dispatcher, so it gets the graph as one call.
bool Program::run_recorded(Stack& stack) {
  if (!plan_->is_replayable_whole) return false;
  recording::Listener& listener = recording::Listener::current();
  const c10::impl::ExcludeDispatchKeyGuard unrecorded(recording::kKey);
  const std::shared_ptr<const Rewritten> rewritten = rewritten_for(stack);
  return listener.call_whole(
      stack, [rewritten](Stack& inputs) { graph::run(rewritten->graph, inputs); },
      [rewritten, inputs = stack] { return rewritten->holds_for(inputs); });
}

void Program::run(Stack& stack) {
  std::unique_lock turn(turn_, std::defer_lock);
  if (plan_->writes_weights) turn.lock();
  if (suits_rewrites(stack)) {
    if (!recording::is_active()) return graph::run(rewritten_for(stack)->graph, stack);
    if (run_recorded(stack)) return;
  }
  graph::run(plan_->graph, stack);
}

}  // namespace torchc::graph
