// The small parts of an exported program's JSON. torch/_export/serde/schema.py defines them.
#pragma once

#include "graph/graph.h"
#include "runtime/value.h"

namespace torchc::model {

// A union: an object with one key.
struct Choice {
  explicit Choice(const Value& json);
  Choice(std::string_view tag, const Value& content) : tag(tag), content(content) {}

  std::string_view tag;
  const Value& content;
};

// What a field holds, or None if the file is from before it was added.
Value optional_field(const Value& json, std::string_view name);

at::ScalarType read_dtype(const Value& json);
at::Layout read_layout(const Value& json);
at::Device read_device(const Value& json);
// An argument that names no value and is no list.
Value read_constant(const Choice& argument);
// The name of the value that an argument stands for; null if it is a constant or a list.
const Value* read_name(const Choice& argument);
// A list's items, each as an argument; nothing if it is no list.
std::optional<std::vector<Choice>> read_items(const Choice& argument);

graph::SlotType read_tensor_type(const Value& meta);

}  // namespace torchc::model
