#include "capture/operands.h"

#include <torch/csrc/autograd/graph_task.h>

#include "runtime/error.h"

namespace torchc::capture {
namespace {

using graph::Node;
using graph::Operand;
using graph::Slot;

}  // namespace

bool is_in_backward() { return torch::autograd::get_current_graph_task_id() != -1; }

void Operands::add_input(const at::Tensor& tensor) {
  const Slot slot = trace_.graph.inputs.emplace_back(trace_.graph.add_slot());
  if (tensor.has_storage()) of_inputs_.insert(storage_of(tensor));
  if (tensor.defined()) define(tensor, slot, true);
}

const Operands::Made* Operands::find_made(const at::Tensor& tensor) const {
  const auto found = made_.find(tensor.unsafeGetTensorImpl());
  return found != made_.end() && found->second.geometry.matches(tensor) ? &found->second : nullptr;
}

// Autograd gives back what it saved as a new tensor over the same bytes.
std::optional<Slot> Operands::find_twin(const at::Tensor& tensor) const {
  if (!is_in_backward()) return std::nullopt;
  const auto [first, last] = views_.equal_range(storage_of(tensor));
  const auto found = std::find_if(
      first, last, [&](const auto& view) { return view.second.first.matches(tensor); });
  return found == last ? std::nullopt : std::optional(found->second.second);
}

Operands::Memory* Operands::find_memory(const at::Tensor& tensor) {
  const auto found = memories_.find(storage_of(tensor));
  return found == memories_.end() ? nullptr : &found->second;
}

void Operands::define(const at::Tensor& tensor, Slot slot, bool is_set) {
  const c10::StorageImpl* storage = storage_of(tensor);
  const bool is_given = of_inputs_.contains(storage) || of_externals_.contains(storage);
  if (is_given) views_.emplace(storage, std::pair(Geometry(tensor), slot));
  if (trace_.dependencies.contains(tensor)) return;
  made_.insert_or_assign(tensor.unsafeGetTensorImpl(),
                         Made{WeakTensor(tensor.getIntrusivePtr()), Geometry(tensor), slot});
  if (storage == nullptr || is_given) return;
  const Memory memory{tensor.storage().getWeakStorageImpl(), slot, tensor.dtype(), 0, is_set};
  memories_.try_emplace(storage, memory).first->second.bytes = storage->nbytes();
}

graph::Result Operands::result_for(const c10::IValue& value, bool is_set) {
  graph::Result result{.unpacked = value.isTensorList()};
  if (!result.unpacked && !value.isTensor()) return result;
  for (const c10::IValue& item : result.unpacked ? value.toListRef() : c10::ArrayRef(value)) {
    const at::Tensor& tensor = item.toTensor();
    const Slot slot = result.slots.emplace_back(trace_.graph.add_slot());
    if (!tensor.defined()) continue;
    define(tensor, slot, is_set);
    if (!tensor.is_nested()) trace_.graph.types[slot].sizes = at::DimVector(tensor.sizes());
  }
  return result;
}

External* Operands::find_external(const at::Tensor& tensor) {
  if (!trace_.dependencies.contains(tensor)) {
    if (find_made(tensor) != nullptr || find_memory(tensor) != nullptr) return nullptr;
    if (tensor.has_storage()) of_externals_.insert(storage_of(tensor));
  }
  External& external = trace_.dependencies.add(tensor);
  has_moved_external_ |= !external.geometry.matches(tensor);
  return &external;
}

// Autograd makes new tensors over what it saved, and some composite operators resize their
// results, without telling the dispatcher.
Slot Operands::add_view(const at::Tensor& tensor, const Memory& memory) {
  if (memory.dtype != tensor.dtype() || tensor.is_conj() || tensor.is_neg()) {
    fail(ErrorKind::Runtime,
         "a step that saves a reinterpreted view for backward cannot be captured");
  }
  const auto call = [&](const char* name, std::vector<Operand> operands) {
    const Slot slot = trace_.graph.add_slot();
    trace_.graph.nodes.push_back(Node::call(name, "", std::move(operands), slot));
    return slot;
  };
  const auto view = [&](at::IntArrayRef sizes, at::IntArrayRef strides, int64_t offset) {
    return call("aten::as_strided", {Operand::in(memory.slot), Operand::of(sizes),
                                     Operand::of(strides), Operand::of(offset)});
  };
  if (const size_t bytes = tensor.storage().nbytes(); bytes > memory.bytes) {
    const std::vector elements = {static_cast<int64_t>(bytes / tensor.itemsize())};
    call("aten::resize_", {Operand::in(view({0}, {1}, 0)), Operand::of(elements)});
  }
  return view(tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

Operand Operands::operand_for(const at::Tensor& tensor) {
  if (!tensor.defined()) return Operand::of(tensor);
  const bool is_known = trace_.dependencies.contains(tensor);
  if (!is_known) {
    if (const Made* made = find_made(tensor)) return Operand::in(made->slot);
    if (const std::optional<Slot> twin = find_twin(tensor)) return Operand::in(*twin);
    if (const Memory* memory = find_memory(tensor)) {
      const Slot slot = add_view(tensor, *memory);
      define(tensor, slot, true);
      return Operand::in(slot);
    }
  }
  if (tensor.layout() != at::kStrided || tensor.is_nested()) {
    fail(ErrorKind::Runtime,
         "a step that uses sparse or nested tensors from outside cannot be captured");
  }
  // LibTorch makes tensors of one number without the dispatcher. Those that the host names are
  // known by now.
  const bool is_number = !is_known && tensor.dim() == 0 && !is_over_input(tensor) &&
                         !of_externals_.contains(storage_of(tensor));
  External& external = *find_external(tensor);
  external.is_number |= is_number;
  external.is_operand = true;
  return Operand::of(tensor);
}

Operand Operands::operand_for(const c10::IValue& value) {
  if (value.isTensor()) return operand_for(value.toTensor());
  if (!value.isList() || std::ranges::none_of(value.toListRef(), &c10::IValue::isTensor)) {
    return Operand::of(value);
  }
  std::vector<Operand> items;
  for (const c10::IValue& item : value.toListRef()) items.push_back(operand_for(item));
  return Operand::list(value.toList().elementType(), std::move(items));
}

void Operands::note_write(const at::Tensor& tensor) {
  if (Memory* memory = find_memory(tensor)) memory->is_set = true;
  if (tensor.has_storage()) written_.insert(storage_of(tensor));
}

void Operands::require_set(const at::Tensor& tensor) {
  if (const Memory* memory = find_memory(tensor);
      memory != nullptr && !memory->is_set && tensor.numel() > 0) {
    fail(ErrorKind::Runtime,
         "a tensor made from host data cannot be captured; make it outside the step, or pass it "
         "as an argument");
  }
}

void Operands::forget_memory(const at::Tensor& tensor) { memories_.erase(storage_of(tensor)); }

bool Operands::is_over_input(const at::Tensor& tensor) const {
  return of_inputs_.contains(storage_of(tensor));
}

}  // namespace torchc::capture
