#pragma once

#include <unordered_set>

#include "capture/trace.h"

namespace torchc::capture {

bool is_in_backward();

// Knows, while a step is recorded, where a replay finds each tensor that the step can name.
class Operands {
 public:
  explicit Operands(Trace& trace) : trace_(trace) {}

  // Adds an input to the graph. It may be undefined.
  void add_input(const at::Tensor& tensor);
  // `is_set` is false for memory that no operator has filled yet.
  graph::Result result_for(const c10::IValue& value, bool is_set);
  // It may add nodes to the graph, for a tensor that came about without the dispatcher.
  graph::Operand operand_for(const c10::IValue& value);

  // Null for a tensor that is an input, or over memory that the step made.
  External* find_external(const at::Tensor& tensor);

  void note_write(const at::Tensor& tensor);
  [[nodiscard]] bool is_written(const c10::StorageImpl* storage) const {
    return written_.contains(storage);
  }
  // Fails for memory that the host filled, with data that a replay would not have.
  void require_set(const at::Tensor& tensor);
  // Call before an operator gives the tensor another storage.
  void forget_memory(const at::Tensor& tensor);
  // Whether an external tensor was used while it lay elsewhere than at first.
  [[nodiscard]] bool has_moved_external() const { return has_moved_external_; }
  [[nodiscard]] bool is_over_input(const at::Tensor& tensor) const;

 private:
  using Storages = std::unordered_set<const c10::StorageImpl*>;

  struct Made {
    WeakTensor reserved;
    Geometry geometry;  // which assigning to `data` changes unseen
    graph::Slot slot;
  };
  struct Memory {
    c10::weak_intrusive_ptr<c10::StorageImpl> reserved;
    graph::Slot slot;  // the first tensor over it
    caffe2::TypeMeta dtype;
    size_t bytes;
    bool is_set;
  };

  [[nodiscard]] const Made* find_made(const at::Tensor& tensor) const;
  [[nodiscard]] std::optional<graph::Slot> find_twin(const at::Tensor& tensor) const;
  Memory* find_memory(const at::Tensor& tensor);
  void define(const at::Tensor& tensor, graph::Slot slot, bool is_set);
  graph::Operand operand_for(const at::Tensor& tensor);
  graph::Slot add_view(const at::Tensor& tensor, const Memory& memory);

  Trace& trace_;
  std::unordered_map<const c10::TensorImpl*, Made> made_;
  std::unordered_map<const c10::StorageImpl*, Memory> memories_;
  // The tensors that the step has had over memory that it did not make.
  std::unordered_multimap<const c10::StorageImpl*, std::pair<Geometry, graph::Slot>> views_;
  Storages of_inputs_;
  Storages of_externals_;
  Storages written_;
  bool has_moved_external_ = false;
};

}  // namespace torchc::capture
