#include "graph/program.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>

#include "cuda/devices.h"
#include "graph/aliases.h"
#include "graph/executor.h"
#include "graph/rewrites.h"
#include "graph/stamp.h"
#include "runtime/recording.h"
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

// The rewrites take inputs to be apart, so they would miss a write that reaches one by another.
bool shares_memory(const Stack& inputs, size_t index) {
  const c10::IValue& written = inputs[index];
  return written.isTensor() && std::ranges::any_of(inputs, [&](const c10::IValue& other) {
           return &other != &written && other.isTensor() &&
                  overlap(other.toTensor(), written.toTensor());
         });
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
  std::vector<size_t> written_inputs;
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
      if (!is_steady[index]) continue;
      if (!inputs[index].isTensor()) {
        weights.add(graph.inputs[index], inputs[index]);
      } else if (std::optional<Stamp> stamp = Stamp::of(inputs[index].toTensor())) {
        weights.add(graph.inputs[index], stamp->values());
        stamps.emplace_back(index, std::move(*stamp));
      }
    }
    remove_dead_nodes(graph);
    fold_constants(graph, weights);
    if (device.is_cuda() || at::hasMKLDNN()) fuse_convolutions(graph, weights);
    keep_needed_stamps(weights);
    read_weights_unwatched();
    plan_lifetimes(graph);
    // Later calls may come on other streams.
    if (device.is_cuda()) cuda::synchronize(device);
  }

  void keep_needed_stamps(const Weights& weights) {
    std::unordered_set<const c10::StorageImpl*> needed;
    for (const auto& [index, stamp] : stamps) {
      if (weights.is_relied_on(graph.inputs[index])) needed.insert(stamp.storage());
    }
    std::erase_if(stamps,
                  [&](const auto& each) { return !needed.contains(each.second.storage()); });
  }

  // Some kernels ask for a mutable pointer to what they only read, which would end the watch in
  // every call. A custom operator may mean it.
  void read_weights_unwatched() {
    const Aliases aliases(graph);
    std::unordered_map<Slot, at::Tensor> values;
    for (const auto& [index, stamp] : stamps) {
      if (!aliases.is_returned(graph.inputs[index])) values[graph.inputs[index]] = stamp.values();
    }
    for (Node& node : graph.nodes) {
      if (node.op && !node.name.starts_with("aten::")) continue;
      for_each_read(node.operands, [&](Operand& read) {
        if (values.contains(read.slot)) read = Operand::of(values[read.slot]);
      });
    }
  }

  [[nodiscard]] bool has_weights(const Stack& inputs) const {
    return std::ranges::all_of(stamps, [&](const auto& each) {
      return each.second.matches(inputs[each.first].toTensor());
    });
  }

  [[nodiscard]] bool holds_for(const Stack& inputs) const {
    return device == device_of(inputs) && has_weights(inputs);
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
    plan->written_inputs.push_back(index);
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
    if (!is_as_declared(tensor, plan_->graph.types[plan_->graph.inputs[index]], device) ||
        (records && tensor.requires_grad()) || tensor._fw_grad(0).defined()) {
      return false;
    }
  }
  return std::ranges::none_of(plan_->written_inputs,
                              [&](size_t index) { return shares_memory(inputs, index); });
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
  // The step may write a weight through an argument that was apart from it when it was recorded.
  const auto run = [rewritten, plan = plan_](Stack& inputs) {
    graph::run(rewritten->holds_for(inputs) ? rewritten->graph : plan->graph, inputs);
  };
  Stack weights(stack.size());
  for (const auto& [index, stamp] : rewritten->stamps) weights[index] = stack[index];
  return listener.call_whole(stack, run,
                             [rewritten, weights] { return rewritten->has_weights(weights); });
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
