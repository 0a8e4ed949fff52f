doc: "Values: None, numbers, strings, tensors, lists, tuples and dicts. See also torchc/value_data.h."
namespace: value
implemented_in: values
includes: [runtime/value_access.h]
entries:
  - func: none() -> Value
  - {func: from_bool(bool flag) -> Value, call: "values::of"}
  - {func: from_int(int number) -> Value, call: "values::of"}
  - func: from_digits(str digits) -> Value
    call: Value::integer
    doc: >-
      An integer of any size, from its decimal digits. Past 64 bits its kind is string, and its type
      name "int".
  - {func: from_float(float number) -> Value, call: "values::of"}
  - {func: from_scalar(Scalar number) -> Value, call: "values::of"}
  - {func: from_string(str text) -> Value, call: "values::of"}
  - {func: from_tensor(Tensor tensor) -> Value, call: "values::of"}
  - {func: from_dtype(ScalarType dtype) -> Value, call: "values::of"}
  - {func: from_layout(Layout layout) -> Value, call: "values::of"}
  - {func: from_memory_format(MemoryFormat memory_format) -> Value, call: "values::of"}
  - {func: from_device(Device device) -> Value, call: "values::of"}
  - func: from_tensors(Tensor[] tensors) -> Value
    doc: A list of tensors.
  - func: list(Value[] items) -> Value
    doc: Values nest at most 200 deep.
  - func: tuple(Value[] items) -> Value
  - func: dict(Value[] keys, Value[] items) -> Value
    doc: A dict keeps its order. A repeated key keeps its first place and its last item.
  - func: to_counter(Value self) -> Value
    doc: A dict with the same entries, which is saved as a collections.Counter.
  - {func: is_counter(Value self) -> bool, call: .is_counter}
  - func: with(Value self, str key, Value item) -> Value
    doc: A copy of a dict with one entry added or replaced. It keeps the dict's origin.
  - func: origin(Value self) -> Value?
    doc: >-
      What a file said of this value beyond its kind and contents, and what saving writes again: a
      dict with its "type" in Python, such as "collections.OrderedDict", and perhaps "attributes".
  - func: with_origin(Value self, Value? origin) -> Value
    doc: The same contents with another value's origin, or with none.

  - func: get_kind(Value self) -> ValueKind
    call: .kind
  - {func: to_bool(Value self) -> bool, call: .to_bool}
  - {func: to_int(Value self) -> int, call: .to_int}
  - {func: to_float(Value self) -> float, call: .to_float, doc: Takes a bool or an int too.}
  - {func: to_scalar(Value self) -> Scalar, call: .to_scalar}
  - {func: to_tensor(Value self) -> Tensor, call: .to_tensor}
  - {func: to_dtype(Value self) -> ScalarType, call: .to_dtype}
  - {func: to_layout(Value self) -> Layout, call: .to_layout}
  - {func: to_memory_format(Value self) -> MemoryFormat, call: .to_memory_format}
  - func: length(Value self) -> int
    doc: Of a list, a tuple or a dict.
  - func: at(Value self, int index) -> Value
    call: values::item_at
    doc: The item at that place in a list, a tuple or a dict. A negative index counts from the end.
  - func: key_at(Value self, int index) -> Value
  - func: get(Value self, str key) -> Value
    doc: A dict's item; a key error if there is none.
  - func: find(Value self, Value key) -> Value?
    doc: A dict's item, if there is one.
  - func: type_name(Value self) -> str
    call: .type_name
    doc: What messages call it, such as "int" or "dict"; for an object, its type, such as "module".
