// From an exported program's JSON to a graph.
#pragma once

#include <set>
#include <unordered_map>

#include "graph/control.h"
#include "model/serialized.h"

namespace torchc::model {

// A graph's first input is the device that the model is on, and the exported inputs follow.
class GraphReader {
 public:
  // What the readers of a graph and of those nested in it share.
  struct Shared {
    // The device that the model was on. It stands for the one that it will be on.
    at::Device home;
    // Operators that cannot be run. Reading goes on, so that one message can name them all.
    std::set<std::string> missing;
    // Those of dropout, batch norm and the like: true for training.
    std::set<bool> modes;
    // The paths of the modules that those belong to.
    std::set<std::string> modules_with_modes;
  };

  // Reads the inputs and the nodes.
  GraphReader(const Value& json, Shared& shared);

  graph::Operand operand(const Choice& argument, const c10::TypePtr& type = c10::AnyType::get());
  // Ends with a copy of the value of that name into the exported input at `place`.
  void write_back(const Value& name, size_t place, bool detached);
  graph::Graph finish(graph::Operands outputs);

 private:
  using Arguments = c10::ArrayRef<Value>;

  graph::Slot define(const Choice& argument);
  graph::Operand named(const Value& name, const c10::TypePtr& type);
  graph::Operand list(const std::vector<Choice>& items, const c10::TypePtr& type);
  graph::Operand device(at::Device exported);
  graph::Body body(const Choice& argument);
  // The device, then the arguments with their lists spread out.
  graph::Operands body_operands(Arguments arguments);

  void note_mode(const graph::Node& node, const Value& metadata);
  void read_node(std::string_view target, Arguments inputs, Arguments outputs);
  std::optional<graph::Node> operator_node(std::string_view name, Arguments inputs);
  std::optional<graph::Node> control_node(std::string_view name, Arguments inputs);

  const Value& json_;
  Shared& shared_;
  graph::Graph graph_;
  std::unordered_map<std::string, graph::Slot> slots_;
};

}  // namespace torchc::model
