doc: What tensors have beyond the operators. See also torchc/memory.h and torchc/indexing.h.
namespace: tensor
implemented_in: tensor
includes: [tensor/properties.h]
entries:
  - func: options::new(ScalarType? dtype=None, Device? device=None, Layout? layout=None, bool pin_memory=False, bool requires_grad=False) -> Options
    call: Options::make
    doc: What is None takes the default of the factory that the options are given to.

  - func: from_value(Value data, *, Options? options=None) -> Tensor
    doc: Python's torch.tensor, from a number or nested lists of them. Ragged lists are an error.
  - func: from_number(Scalar number) -> Tensor
    doc: >
      A tensor that stands for a number where an operator takes a tensor. It does not raise the
      result's dtype within its kind, as the 2.0 in Python's `2.0 ** x` does not.
  - func: to_value(Tensor self) -> Value
    doc: Python's tolist.

  - func: shape(Tensor self) -> int[]
  - {func: dtype(Tensor self) -> ScalarType, call: .scalar_type}
  - {func: device(Tensor self) -> Device, call: .device}
  - {func: layout(Tensor self) -> Layout, call: .layout}
  - {func: element_size(Tensor self) -> int, call: .element_size}
  - {func: storage(Tensor self) -> Storage, call: .storage}
  - {func: "storage::nbytes(Storage self) -> int", call: .nbytes}
