#include "capture/recorder.h"

#include <mutex>

#include "capture/interception.h"
#include "capture/operands.h"
#include "capture/refusals.h"
#include "graph/aliases.h"
#include "graph/executor.h"
#include "runtime/error.h"
#include "tensor/for_each.h"

namespace torchc::capture {
namespace {

using graph::Node;
using graph::Operand;

// Such an operator looks at a tensor's shape, never at its values.
bool copies_shape_only(std::string_view name) {
  return name.ends_with("_like") || name.starts_with("aten::new_");
}

bool leaves_memory_unset(std::string_view name) {
  return name.starts_with("aten::empty") || name.starts_with("aten::new_empty");
}

bool names_place_in_storage(const Node& node) {
  const Operand* offset = node.find("storage_offset");
  return offset != nullptr && !offset->constant.isNone();
}

// An argument given twice stays one tensor.
std::vector<at::Tensor> aliases_of(at::TensorList arguments) {
  std::vector<at::Tensor> aliases;
  for (const at::Tensor& argument : arguments) {
    const auto first = static_cast<size_t>(
        std::ranges::find_if(arguments, [&](const auto& each) { return each.is_same(argument); }) -
        arguments.begin());
    c10::TensorImpl& original = *argument.unsafeGetTensorImpl();
    aliases.push_back(first < aliases.size() ? aliases[first]
                                             : at::Tensor(original.shallow_copy_and_detach(
                                                   original.version_counter(), true)));
  }
  return aliases;
}

class Recorder final : public CallListener {
 public:
  Recorder(const std::vector<at::Tensor>& arguments, const std::vector<at::Tensor>& leaves) {
    trace_.leaves = leaves;
    for (const at::Tensor& leaf : leaves) trace_.gradients.emplace_back(leaf.grad());
    for (const at::Tensor& input : trace_.inputs_for(arguments)) {
      operands_.add_input(input);
      inputs_.push_back({WeakTensor(input.getIntrusivePtr()), Geometry(input)});
      trace_.uses_cpu |= input.defined() && input.is_cpu();
    }
  }

  void call(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack& stack) override {
    // Backward can run on another thread.
    const std::scoped_lock lock(mutex_);
    try {
      record_call(op, keys, stack);
    } catch (...) {
      decline(fmt::format("it goes on after an error in {}", op.schema().name()));
      throw;
    }
  }

  void record_call(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack& stack) {
    const c10::FunctionSchema& schema = op.schema();
    const auto arguments = torch::jit::last(stack, schema.arguments().size());
    check_replayable(op, arguments, sparsity_varies_);
    const c10::impl::ExcludeDispatchKeyGuard unrecorded(recording::kKey);
    runs_backward_ |= is_in_backward();

    Node node{.name = schema.name(), .op = op};
    for (const c10::IValue& argument : arguments) node.operands.push_back(operand_for(argument));
    bool has_effect = schema.returns().empty();
    for (size_t index = 0; index < arguments.size(); ++index) {
      const bool is_written = graph::may_write(node, index);
      has_effect |= is_written;
      tensor::for_each_tensor(arguments[index], [&](const at::Tensor& tensor) {
        names_offsets_ |= operands_.is_over_input(tensor) && names_place_in_storage(node);
        if (is_written) {
          operands_.note_write(tensor);
        } else if (schema.arguments()[index].alias_info() == nullptr &&
                   !copies_shape_only(node.name)) {
          operands_.require_set(tensor);
        }
      });
    }
    if (node.name == "aten::set_") operands_.forget_memory(arguments[0].toTensor());
    op.redispatchBoxed(keys, &stack);
    add_results(node, torch::jit::last(stack, schema.returns().size()));
    const auto has_slots = [](const graph::Result& result) { return !result.slots.empty(); };
    if (has_effect || std::ranges::any_of(node.results, has_slots)) {
      trace_.graph.nodes.push_back(std::move(node));
    }
  }

  void note_alias(const at::Tensor& tensor, const at::Tensor& alias) override {
    const std::scoped_lock lock(mutex_);
    Node node = Node::call("aten::detach", "", {operand_for(tensor)}, 0);
    node.results = {operands_.result_for(alias, true)};
    trace_.graph.nodes.push_back(std::move(node));
  }

  void update_parameters(std::vector<at::Tensor> parameters,
                         std::function<void()> update) override {
    // With no trace of the key, so that the optimizer chooses the kernels that it will in a replay.
    const c10::impl::LocalDispatchKeySet keys = c10::impl::tls_local_dispatch_key_set();
    const c10::impl::ForceDispatchKeyGuard unrecorded(keys.included_ - recording::kBothKeys,
                                                      keys.excluded_);
    Node node{.name = "optimizer step"};
    for (const at::Tensor& parameter : parameters) {
      note_leaf(parameter);
      if (External* external = operands_.find_external(parameter)) external->is_operand = true;
      operands_.note_write(parameter);
      node.operands.push_back(gradient_of(parameter));
    }
    update();
    node.kernel = [parameters = std::move(parameters),
                   update = std::move(update)](Stack& gradients) {
      for (size_t index = 0; index < parameters.size(); ++index) {
        parameters[index].mutable_grad() =
            gradients[index].isNone() ? at::Tensor() : gradients[index].toTensor();
      }
      gradients.clear();
      update();
    };
    trace_.graph.nodes.push_back(std::move(node));
  }

  void note_use(const at::Tensor& tensor) override {
    const std::scoped_lock lock(mutex_);
    if (tensor.defined()) operands_.find_external(tensor);
  }

  void note_leaf(const at::Tensor& leaf) override {
    const std::scoped_lock lock(mutex_);
    if (operands_.find_external(leaf) != nullptr) add_leaf(leaf);
  }

  bool is_first_use(int64_t serial) override {
    const std::scoped_lock lock(mutex_);
    return used_objects_.insert(serial).second;
  }

  [[nodiscard]] bool was_made_by_step(int64_t serial) const override { return serial > start_; }

  void depend_on(std::string subject, recording::Condition holds) override {
    const std::scoped_lock lock(mutex_);
    trace_.dependencies.add(std::move(subject), std::move(holds));
  }

  void decline(std::string_view reason) override {
    const std::scoped_lock lock(mutex_);
    if (obstacle_.empty()) obstacle_ = reason;
  }

  bool call_whole(Stack& stack, graph::Kernel kernel, recording::Condition holds) override {
    Node node{.name = "exported model"};
    for (const c10::IValue& argument : stack) {
      const Operand& operand = node.operands.emplace_back(operand_for(argument));
      if (!argument.isTensor()) continue;
      operands_.require_set(argument.toTensor());
      if (operand.is_constant() && operands_.is_written(storage_of(argument.toTensor())))
        return false;
    }
    kernel(stack);
    add_results(node, stack);
    node.kernel = std::move(kernel);
    trace_.graph.nodes.push_back(std::move(node));
    preferences_.push_back(std::move(holds));
    return true;
  }

  Recorded finish(const std::vector<at::Tensor>& outputs) {
    check_inputs();
    for (const at::Tensor& leaf : trace_.leaves) trace_.graph.outputs.push_back(gradient_of(leaf));
    for (const at::Tensor& output : outputs) {
      operands_.require_set(output);
      trace_.graph.outputs.push_back(operand_for(output));
    }
    for (External& used : trace_.dependencies.tensors()) {
      used.written = operands_.is_written(used.geometry.storage());
    }
    for (recording::Condition& holds : preferences_) {
      if (holds()) depend_on("an exported model's weights", std::move(holds));
    }
    if (operands_.has_moved_external()) {
      decline("it changes the `data` or shape of a tensor that it did not make");
    }
    // The leaves at that graph's far end get gradients that no operator shows.
    if (runs_backward_ && uses_outer_graph_) {
      decline("it differentiates a tensor that was computed outside it");
    }
    if (const std::string_view changed = trace_.dependencies.first_change(); !changed.empty()) {
      decline(fmt::format("it changes {}", changed));
    }
    graph::plan_lifetimes(trace_.graph);
    return {std::move(trace_), std::move(leaves_), std::move(obstacle_)};
  }

 private:
  struct Input {
    WeakTensor tensor;
    Geometry geometry;
  };

  void check_inputs() {
    for (size_t place = 0; place < inputs_.size(); ++place) {
      const Input& input = inputs_[place];
      const at::Tensor tensor(input.tensor.lock());
      const bool is_changed = tensor.defined() && !input.geometry.matches(tensor);
      if (place < trace_.leaves.size()) {
        if (is_changed) decline("it changes the `data` or shape of a gradient from before it");
      } else if (is_changed || tensor.requires_grad() || tensor.grad().defined()) {
        fail(ErrorKind::Runtime,
             "a step that changes an argument's shape, `data`, gradient or requires_grad cannot be "
             "captured; change a view or a detached tensor instead");
      }
      trace_.writes_input.push_back(operands_.is_written(input.geometry.storage()));
      if (names_offsets_) trace_.offsets.push_back(input.geometry.offset());
    }
  }

  void add_leaf(const at::Tensor& leaf) {
    if (known_leaves_.insert(leaf.unsafeGetTensorImpl()).second) leaves_.push_back(leaf);
  }

  Operand operand_for(const c10::IValue& value) {
    Operand operand = operands_.operand_for(value);
    tensor::for_each_tensor(value, [&](const at::Tensor& tensor) {
      if (!trace_.dependencies.contains(tensor) || !tensor.requires_grad()) return;
      if (tensor.is_leaf()) return add_leaf(tensor);
      uses_outer_graph_ = true;
    });
    return operand;
  }

  Operand gradient_of(const at::Tensor& leaf) {
    return leaf.grad().defined() ? operand_for(leaf.grad()) : Operand::of({});
  }

  void add_results(Node& node, c10::ArrayRef<c10::IValue> values) {
    for (const c10::IValue& value : values) {
      node.results.push_back(operands_.result_for(value, !leaves_memory_unset(node.name)));
      tensor::for_each_tensor(value, [&](const at::Tensor& tensor) {
        trace_.uses_cpu |= tensor.is_cpu() && (!node.op || node.results.size() == 1);
        sparsity_varies_ |=
            tensor.layout() != at::kStrided && !(node.op && keeps_sparsity(*node.op));
      });
    }
  }

  std::recursive_mutex mutex_;
  int64_t start_ = recording::next_serial();
  Trace trace_;
  Operands operands_{trace_};
  std::vector<Input> inputs_;
  std::vector<at::Tensor> leaves_;
  std::unordered_set<const c10::TensorImpl*> known_leaves_;
  std::unordered_set<int64_t> used_objects_;
  std::vector<recording::Condition> preferences_;
  std::string obstacle_;
  bool sparsity_varies_ = false;
  bool names_offsets_ = false;
  bool runs_backward_ = false;
  bool uses_outer_graph_ = false;
};

}  // namespace

Recorded record(RecordedStep step, at::TensorList arguments,
                const std::vector<at::Tensor>& leaves) {
  intercept_operators();
  const std::vector<at::Tensor> aliases = aliases_of(arguments);
  const auto recorder = std::make_shared<Recorder>(aliases, leaves);
  std::vector<at::Tensor> outputs;
  {
    const c10::DebugInfoGuard listener(recording::Listener::kind(), recorder);
    const c10::impl::IncludeDispatchKeyGuard recorded(recording::kBothKeys);
    outputs = step(aliases);
  }
  return recorder->finish(outputs);
}

}  // namespace torchc::capture
