#include "capture/recorder.h"

#include <torch/library.h>

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "capture/refusals.h"
#include "graph/executor.h"
#include "runtime/error.h"
#include "runtime/recording.h"

namespace torchc::capture {
namespace {

using graph::Node;
using graph::Operand;
using graph::Slot;
using graph::Stack;

constexpr c10::DispatchKeySet kBothKeys({recording::kKey, kCompositeKey});

bool is_output(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

// Such an operator looks at a tensor's shape, never at its values.
bool copies_shape_only(std::string_view name) {
  return name.ends_with("_like") || name.starts_with("aten::new_");
}

bool leaves_memory_unset(std::string_view name) {
  return name.starts_with("aten::empty") || name.starts_with("aten::new_empty");
}

class Recorder final : public recording::Listener {
 public:
  explicit Recorder(const std::vector<at::Tensor>& leaves) {
    for (const at::Tensor& leaf : leaves) {
      const Slot slot = trace_.graph.add_slot();
      trace_.graph.inputs.push_back(slot);
      trace_.leaves.push_back(leaf);
      trace_.had_gradient.push_back(leaf.grad().defined());
      if (leaf.grad().defined()) define(leaf.grad(), slot, true);
    }
  }

  void call(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack& stack) {
    const c10::FunctionSchema& schema = op.schema();
    const auto arguments = torch::jit::last(stack, schema.arguments().size());
    check_replayable(op, arguments);
    const c10::impl::ExcludeDispatchKeyGuard unrecorded(recording::kKey);
    // Backward can run on another thread.
    const std::scoped_lock lock(mutex_);

    Node node{.name = schema.name(), .op = op};
    bool has_effect = schema.returns().empty();
    for (size_t index = 0; index < arguments.size(); ++index) {
      const c10::Argument& declared = schema.arguments()[index];
      node.operands.push_back(operand_for(arguments[index]));
      has_effect |= is_output(declared);
      for_each_tensor(arguments[index], [&](const at::Tensor& tensor) {
        if (is_output(declared)) {
          note_write(tensor);
        } else if (declared.alias_info() == nullptr && !copies_shape_only(node.name)) {
          require_set(tensor);
        }
      });
    }
    op.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, recording::kKey),
                       &stack);
    for (const c10::IValue& value : torch::jit::last(stack, schema.returns().size())) {
      has_effect |= !node.results.emplace_back(result_for(value, !leaves_memory_unset(node.name)))
                         .slots.empty();
    }
    if (!node.results.empty()) {
      for_each_tensor(stack[stack.size() - node.results.size()],
                      [&](const at::Tensor& first) { trace_.uses_cpu |= first.is_cpu(); });
    }
    if (has_effect) trace_.graph.nodes.push_back(std::move(node));
  }

  void update_parameters(std::vector<at::Tensor> parameters,
                         std::function<void()> update) override {
    // With no trace of the key, so that the optimizer chooses the kernels that it will in a replay.
    const c10::impl::LocalDispatchKeySet keys = c10::impl::tls_local_dispatch_key_set();
    const c10::impl::ForceDispatchKeyGuard unrecorded(keys.included_ - kBothKeys, keys.excluded_);
    Node node{.name = "optimizer step"};
    for (const at::Tensor& parameter : parameters) {
      external(parameter).written = true;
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

  void note_leaf(const at::Tensor& leaf) override {
    const std::scoped_lock lock(mutex_);
    if (!made_.contains(leaf.unsafeGetTensorImpl())) external(leaf);
  }

  bool call_whole(Stack& stack, graph::Kernel kernel, std::function<bool()> holds) override {
    Node node{.name = "exported model"};
    for (const c10::IValue& argument : stack) {
      const Operand& operand = node.operands.emplace_back(operand_for(argument));
      if (!argument.isTensor()) continue;
      require_set(argument.toTensor());
      if (operand.is_constant() && is_written(external(argument.toTensor()))) return false;
    }
    kernel(stack);
    for (const c10::IValue& value : stack) {
      node.results.push_back(result_for(value, true));
      trace_.uses_cpu |= value.isTensor() && value.toTensor().is_cpu();
    }
    node.kernel = std::move(kernel);
    trace_.graph.nodes.push_back(std::move(node));
    trace_.conditions.push_back(std::move(holds));
    return true;
  }

  Trace finish(const std::vector<at::Tensor>& outputs, std::vector<at::Tensor>& leaves) {
    for (const External& used : trace_.externals) {
      const auto is_used = [&](const at::Tensor& leaf) { return leaf.is_same(used.tensor); };
      if (used.requires_grad && used.tensor.is_leaf() &&
          std::ranges::none_of(trace_.leaves, is_used)) {
        leaves.push_back(used.tensor);
      }
    }
    trace_.is_complete = leaves.size() == trace_.leaves.size();
    for (const at::Tensor& leaf : trace_.leaves) trace_.graph.outputs.push_back(gradient_of(leaf));
    for (const at::Tensor& output : outputs) {
      require_set(output);
      trace_.graph.outputs.push_back(operand_for(output));
    }
    for (External& used : trace_.externals) used.written = is_written(used);
    graph::plan_lifetimes(trace_.graph);
    return std::move(trace_);
  }

 private:
  // A weak reference keeps its address from being reused. A strong one would change what
  // autograd does, which counts references to decide whether to copy a gradient.
  struct Made {
    c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> reserved;
    Slot slot;
  };
  struct Memory {
    c10::weak_intrusive_ptr<c10::StorageImpl> reserved;
    Slot slot;  // the first tensor over it
    caffe2::TypeMeta dtype;
    bool is_set;
  };

  static const c10::StorageImpl* storage_of(const at::Tensor& tensor) {
    return tensor.storage().unsafeGetStorageImpl();
  }

  Memory* memory_of(const at::Tensor& tensor) {
    const auto found = tensor.has_storage() ? memories_.find(storage_of(tensor)) : memories_.end();
    return found == memories_.end() ? nullptr : &found->second;
  }

  void define(const at::Tensor& tensor, Slot slot, bool is_set) {
    if (externals_.contains(tensor.unsafeGetTensorImpl())) return;
    made_.insert_or_assign(tensor.unsafeGetTensorImpl(),
                           Made{decltype(Made::reserved)(tensor.getIntrusivePtr()), slot});
    if (tensor.has_storage() && !external_storages_.contains(storage_of(tensor))) {
      memories_.try_emplace(storage_of(tensor), Memory{tensor.storage().getWeakStorageImpl(), slot,
                                                       tensor.dtype(), is_set});
    }
  }

  External& external(const at::Tensor& tensor) {
    if (tensor.layout() != at::kStrided || tensor.is_nested()) {
      fail(ErrorKind::Runtime,
           "a step that uses sparse or nested tensors from outside cannot be captured");
    }
    const auto [place, added] =
        externals_.try_emplace(tensor.unsafeGetTensorImpl(), trace_.externals.size());
    if (added) trace_.externals.emplace_back(tensor);
    if (tensor.has_storage()) external_storages_.insert(storage_of(tensor));
    return trace_.externals[place->second];
  }

  [[nodiscard]] bool is_written(const External& used) const {
    return used.written ||
           (used.tensor.has_storage() && written_.contains(storage_of(used.tensor)));
  }

  void note_write(const at::Tensor& tensor) {
    if (Memory* memory = memory_of(tensor)) memory->is_set = true;
    if (tensor.has_storage()) written_.insert(storage_of(tensor));
  }

  // Memory that no operator wrote was filled by the host, with data that a replay would not have.
  void require_set(const at::Tensor& tensor) {
    if (const Memory* memory = memory_of(tensor);
        memory != nullptr && !memory->is_set && tensor.numel() > 0) {
      fail(ErrorKind::Runtime,
           "a tensor made from host data cannot be captured; make it outside the step, or pass it "
           "as an argument");
    }
  }

  Operand operand_for(const at::Tensor& tensor) {
    if (!tensor.defined()) return Operand::of(tensor);
    if (const auto made = made_.find(tensor.unsafeGetTensorImpl()); made != made_.end()) {
      return Operand::in(made->second.slot);
    }
    const Memory* memory = memory_of(tensor);
    if (memory == nullptr) return Operand::of(external(tensor).tensor);
    // Autograd makes new tensors over what it saved, without telling the dispatcher.
    if (memory->dtype != tensor.dtype() || tensor.is_conj() || tensor.is_neg()) {
      fail(ErrorKind::Runtime,
           "a step that saves a reinterpreted view for backward cannot be captured");
    }
    const Slot slot = trace_.graph.add_slot();
    trace_.graph.nodes.push_back(
        Node::call("aten::as_strided", "",
                   {Operand::in(memory->slot), Operand::of(tensor.sizes()),
                    Operand::of(tensor.strides()), Operand::of(tensor.storage_offset())},
                   slot));
    define(tensor, slot, true);
    return Operand::in(slot);
  }

  Operand operand_for(const c10::IValue& value) {
    if (value.isTensor()) return operand_for(value.toTensor());
    if (!value.isList() || std::ranges::none_of(value.toListRef(), &c10::IValue::isTensor))
      return Operand::of(value);
    std::vector<Operand> items;
    for (const c10::IValue& item : value.toListRef()) items.push_back(operand_for(item));
    return Operand::list(value.toList().elementType(), std::move(items));
  }

  Operand gradient_of(const at::Tensor& leaf) {
    return leaf.grad().defined() ? operand_for(leaf.grad()) : Operand::of({});
  }

  graph::Result result_for(const c10::IValue& value, bool is_set) {
    graph::Result result{.unpacked = value.isTensorList()};
    if (!result.unpacked && !value.isTensor()) return result;
    for (const c10::IValue& item : result.unpacked ? value.toListRef() : c10::ArrayRef(value)) {
      result.slots.push_back(trace_.graph.add_slot());
      if (item.toTensor().defined()) define(item.toTensor(), result.slots.back(), is_set);
    }
    return result;
  }

  std::mutex mutex_;
  Trace trace_;
  std::unordered_map<const c10::TensorImpl*, Made> made_;
  std::unordered_map<const c10::StorageImpl*, Memory> memories_;
  std::unordered_map<const c10::TensorImpl*, size_t> externals_;
  std::unordered_set<const c10::StorageImpl*> external_storages_;
  std::unordered_set<const c10::StorageImpl*> written_;
};

void record_call(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack* stack) {
  dynamic_cast<Recorder&>(recording::Listener::current()).call(op, keys, *stack);
}

void listen_to_dispatcher() {
  // Never destroyed: that would unregister the fallback while other threads may run it.
  [[maybe_unused]] static const torch::Library* const kLibrary = [] {
    auto library = std::make_unique<torch::Library>(torch::Library::IMPL, "_", recording::kKey,
                                                    __FILE__, __LINE__);
    library->fallback(torch::CppFunction::makeFromBoxedFunction<&record_call>());
    refuse_composite_readers();
    return library.release();
  }();
}

}  // namespace

Trace record(c10::function_ref<std::vector<at::Tensor>()> step, std::vector<at::Tensor>& leaves) {
  listen_to_dispatcher();
  const auto recorder = std::make_shared<Recorder>(leaves);
  std::vector<at::Tensor> outputs;
  {
    const c10::DebugInfoGuard listener(recording::Listener::kind(), recorder);
    const c10::impl::IncludeDispatchKeyGuard recorded(kBothKeys);
    outputs = step();
  }
  return recorder->finish(outputs, leaves);
}

}  // namespace torchc::capture
