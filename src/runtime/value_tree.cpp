#include "runtime/value_tree.h"

namespace torchc {

Value map_leaves(const Value& value, c10::function_ref<Value(const Value&)> replace) {
  if (value.is_dict()) {
    Value::Entries entries;
    for (const auto& [key, item] : value.entries())
      entries.emplace_back(key, map_leaves(item, replace));
    return Value::dict(std::move(entries)).with_origin(value.origin());
  }
  if (!value.is_sequence()) return replace(value);
  Value::Items items;
  items.reserve(value.items().size());
  for (const Value& item : value.items()) items.push_back(map_leaves(item, replace));
  const auto make = value.kind() == Value::Kind::List ? &Value::list : &Value::tuple;
  return make(std::move(items)).with_origin(value.origin());
}

std::vector<at::Tensor> tensors_in(const Value& value) {
  std::vector<at::Tensor> tensors;
  map_leaves(value, [&](const Value& leaf) {
    if (leaf.is_tensor()) tensors.push_back(leaf.to_tensor());
    return Value();
  });
  return tensors;
}

Value with_tensors(const Value& value, const std::vector<at::Tensor>& tensors) {
  auto next = tensors.begin();
  return map_leaves(value,
                    [&](const Value& leaf) { return leaf.is_tensor() ? Value(*next++) : leaf; });
}

}  // namespace torchc
