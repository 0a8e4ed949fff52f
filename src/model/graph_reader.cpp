#include "model/graph_reader.h"

#include "dispatch/ivalue.h"
#include "graph/aliases.h"
#include "graph/executor.h"

namespace torchc::model {
namespace {

using c10::TypeKind;
using graph::Node;
using graph::Operand;
using graph::Operands;
using graph::Slot;

constexpr Slot kDeviceSlot = 0;

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Choice argument_of(const Value& named) { return Choice(named.at("arg")); }

c10::TypePtr without_optional(const c10::TypePtr& type) {
  return type->kind() == TypeKind::OptionalType ? type->containedType(0) : type;
}

// `aten.add.Tensor`
std::optional<c10::OperatorHandle> find_operator(std::string_view name) {
  const size_t first = name.find('.');
  const size_t last = name.rfind('.');
  // A model has no business with files.
  if (first == last || name.starts_with("aten.from_file.")) return std::nullopt;
  const std::string_view overload = name.substr(last + 1);
  return c10::Dispatcher::singleton().findSchema(
      {fmt::format("{}::{}", name.substr(0, first), name.substr(first + 1, last - first - 1)),
       std::string(overload == "default" ? "" : overload)});
}

// `_operator.add`, `math.trunc`, `torch.sym_max`, `torch._sym_sqrt`
const graph::Arithmetic* find_arithmetic(std::string_view target) {
  for (const std::string_view prefix : {"_operator.", "math.", "torch.sym_", "torch._sym_"}) {
    if (remove_prefix(target, prefix)) return graph::find_arithmetic(target);
  }
  return nullptr;
}

std::vector<Choice> spread(const Choice& argument) {
  return read_items(argument).value_or(std::vector{argument});
}

Operands with_first(Operand first, Operands rest) {
  rest.insert(rest.begin(), std::move(first));
  return rest;
}

}  // namespace

GraphReader::GraphReader(const Value& json, Shared& shared) : json_(json), shared_(shared) {
  graph_.inputs.push_back(graph_.add_slot());
  for (const Value& input : json.at("inputs").items())
    graph_.inputs.push_back(define(Choice(input)));
  for (const Value& node : json.at("nodes").items()) {
    const std::string& target = node.at("target").to_string();
    try {
      const size_t place = graph_.nodes.size();
      read_node(target, node.at("inputs").items(), node.at("outputs").items());
      if (place < graph_.nodes.size()) note_mode(graph_.nodes[place], node.at("metadata"));
    } catch (const Error& error) {
      fail(error.kind(), "{:.100}: {}", target, error.what());
    }
  }
}

void GraphReader::note_mode(const Node& node, const Value& metadata) {
  const std::optional<bool> mode = graph::training_mode(node);
  if (!mode) return;
  shared_.modes.insert(*mode);
  const Value* stack = metadata.find("nn_module_stack");
  if (stack == nullptr) return;
  // The modules that were being called, as "key,path,class;key,path,class".
  for (const std::string_view frame : c10::split(stack->to_string(), ';')) {
    const std::vector<std::string_view> fields = c10::split(frame, ',');
    if (fields.size() > 1) shared_.modules_with_modes.emplace(fields[1]);
  }
}

Slot GraphReader::define(const Choice& argument) {
  const Value* name = read_name(argument);
  if (name == nullptr) return graph_.add_slot();
  const Value* meta = json_.at("tensor_values").find(*name);
  const Slot slot = graph_.add_slot(meta != nullptr ? read_tensor_type(*meta) : graph::SlotType());
  slots_[name->to_string()] = slot;
  return slot;
}

Operand GraphReader::named(const Value& name, const c10::TypePtr& type) {
  const auto found = slots_.find(name.to_string());
  if (found == slots_.end()) fail(ErrorKind::Value, "no value is called {}", name.to_string());
  Operand operand = Operand::in(found->second);
  const bool is_tensor = graph_.types[operand.slot].is_tensor;
  const TypeKind kind = without_optional(type)->kind();
  if (kind == TypeKind::AnyType || (is_tensor && kind == TypeKind::TensorType)) return operand;
  switch (is_tensor ? TypeKind::NoneType : kind) {
    case TypeKind::TensorType: operand.cast = Operand::Cast::Tensor; break;
    case TypeKind::IntType:
    case TypeKind::SymIntType: operand.cast = Operand::Cast::Int; break;
    case TypeKind::FloatType:
    case TypeKind::SymFloatType: operand.cast = Operand::Cast::Float; break;
    case TypeKind::BoolType:
    case TypeKind::SymBoolType:
    case TypeKind::NumberType: break;
    default: fail(ErrorKind::Value, "{} is no {}", name.to_string(), type->str());
  }
  return operand;
}

Operand GraphReader::list(const std::vector<Choice>& items, const c10::TypePtr& type) {
  const c10::TypePtr list_type = without_optional(type);
  if (list_type->kind() != TypeKind::ListType)
    fail(ErrorKind::Value, "a list is no {}", type->str());
  Operand list =
      Operand::list(dispatch::to_ivalue(Value::list({}), list_type).toList().elementType(), {});
  for (const Choice& item : items) list.items.push_back(operand(item, list_type->containedType(0)));
  if (!std::ranges::all_of(list.items, &Operand::is_constant)) return list;
  return Operand::of(graph::evaluate(list, {}));
}

Operand GraphReader::device(at::Device exported) {
  return exported.type() == shared_.home.type() ? Operand::in(kDeviceSlot) : Operand::of(exported);
}

Operand GraphReader::operand(const Choice& argument, const c10::TypePtr& type) {
  if (const Value* name = read_name(argument)) return named(*name, type);
  if (const auto items = read_items(argument)) return list(*items, type);
  c10::IValue constant =
      dispatch::to_ivalue(read_constant(argument), type, dispatch::Numbers::AsTensors);
  return constant.isDevice() ? device(constant.toDevice()) : Operand::of(std::move(constant));
}

graph::Body GraphReader::body(const Choice& argument) {
  const Value& json = argument.content.at("graph");
  GraphReader reader(json, shared_);
  Operands outputs;
  for (const Value& output : json.at("outputs").items()) {
    outputs.push_back(reader.operand(Choice(output)));
  }
  return std::make_shared<graph::Graph>(reader.finish(std::move(outputs)));
}

Operands GraphReader::body_operands(Arguments arguments) {
  Operands operands = {Operand::in(kDeviceSlot)};
  for (const Value& argument : arguments) {
    // Keywords are hints for compilers.
    if (!argument.at("name").to_string().empty()) continue;
    for (const Choice& item : spread(argument_of(argument))) operands.push_back(operand(item));
  }
  return operands;
}

std::optional<Node> GraphReader::operator_node(std::string_view name, Arguments inputs) {
  const std::optional<c10::OperatorHandle> op = find_operator(name);
  if (!op) return std::nullopt;
  const std::vector<c10::Argument>& declared = op->schema().arguments();
  std::vector<std::optional<Operand>> given(declared.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    const std::string& label = inputs[index].at("name").to_string();
    const size_t place =
        label.empty() ? index : op->schema().argumentIndexWithName(label).value_or(-1);
    if (place >= declared.size()) {
      fail(ErrorKind::Unavailable, "in this LibTorch it has no argument '{}'", label);
    }
    const Choice argument = argument_of(inputs[index]);
    const c10::TypePtr& type = declared[place].real_type();
    const size_t fill = declared[place].N().value_or(0);
    const bool stands_for_list = fill > 0 && argument.tag.ends_with("_int");
    given[place] =
        stands_for_list ? list(std::vector(fill, argument), type) : operand(argument, type);
  }
  Node node{.name = op->schema().name(), .op = op};
  for (size_t place = 0; place < declared.size(); ++place) {
    const std::optional<c10::IValue>& fallback = declared[place].default_value();
    if (!given[place] && !fallback) {
      fail(ErrorKind::Value, "it lacks the argument '{}'", declared[place].name());
    }
    node.operands.push_back(given[place] ? std::move(*given[place]) : Operand::of(*fallback));
  }
  return node;
}

std::optional<Node> GraphReader::control_node(std::string_view name, Arguments inputs) {
  const auto argument = [&](size_t index) { return argument_of(inputs.at(index)); };
  const auto constant = [&](size_t index) { return read_constant(argument(index)); };
  const auto count = [&](size_t index) { return spread(argument(index)).size(); };
  const auto from = [&](size_t index) {
    return body_operands(inputs.slice(std::min(index, inputs.size())));
  };
  if (name == "cond") {
    return graph::cond_node(body(argument(1)), body(argument(2)),
                            with_first(operand(argument(0)), from(3)));
  }
  if (name == "while_loop") {
    return graph::while_node(body(argument(0)), body(argument(1)), 1, from(2));
  }
  if (name == "map_impl") return graph::scan_node(body(argument(0)), 1, 0, count(1), from(1));
  if (name == "scan") return graph::scan_node(body(argument(0)), 1, count(1), count(2), from(1));
  if (name == "wrap_with_set_grad_enabled") {
    return graph::grad_mode_node(constant(0).to_bool(), body(argument(1)), from(2));
  }
  if (name == "wrap_with_autocast") {
    const Value dtype = constant(1);
    return graph::autocast_node(
        constant(2).to_bool(), dtype.is_none() ? std::nullopt : std::optional(dtype.to_dtype()),
        body(argument(4)), with_first(device(constant(0).to_device()), from(5)));
  }
  return std::nullopt;
}

void GraphReader::read_node(std::string_view target, Arguments inputs, Arguments outputs) {
  if (target == "torch.ops.higher_order.with_effects" && inputs.size() > 1 && !outputs.empty()) {
    // A token goes in and out to keep effects in order, which nodes here always are.
    define(Choice(outputs[0]));
    target = argument_of(inputs[1]).content.to_string();
    inputs = inputs.slice(2);
    outputs = outputs.slice(1);
  }
  std::optional<Node> node;
  std::string_view name = target;
  if (remove_prefix(name, "torch.ops.higher_order.")) {
    node = control_node(name, inputs);
  } else if (remove_prefix(name, "torch.ops.")) {
    node = operator_node(name, inputs);
  } else if (const graph::Arithmetic* arithmetic = find_arithmetic(target)) {
    Operands numbers;
    for (const Value& input : inputs) {
      numbers.push_back(operand(argument_of(input), c10::NumberType::get()));
    }
    node = graph::arithmetic_node(target, *arithmetic, std::move(numbers));
  }

  std::vector<graph::Result> results;
  for (const Value& output : outputs) {
    const Choice choice(output);
    const bool unpacked = node && node->op && read_items(choice);
    if (unpacked) results.push_back({.unpacked = true});
    for (const Choice& item : spread(choice)) {
      if (!unpacked) results.emplace_back();
      results.back().slots.push_back(define(item));
    }
  }
  if (!node) {
    shared_.missing.emplace(target.substr(target.starts_with("torch.ops.") ? 10 : 0, 100));
    return;
  }
  size_t expected = node->bodies.empty() ? 1 : node->bodies.back()->outputs.size();
  if (node->op) expected = node->op->schema().returns().size();
  // What returns nothing may be recorded as returning None.
  if (expected == 0 && outputs.size() == 1 && Choice(outputs[0]).tag == "as_none") results.clear();
  if (results.size() != expected) {
    fail(ErrorKind::Value, "it has {} results, not {}", expected, results.size());
  }
  node->results = std::move(results);
  graph_.nodes.push_back(std::move(*node));
}

void GraphReader::write_back(const Value& name, size_t place, bool detached) {
  const auto call = [&](const char* op, Operands operands) {
    const Slot result = graph_.add_slot(graph_.types[operands[0].slot]);
    graph_.nodes.push_back(Node::call(op, "", std::move(operands), result));
    return Operand::in(result);
  };
  Operands both = {Operand::in(graph_.inputs.at(place + 1)), named(name, c10::TensorType::get())};
  // Batch norm saves its running statistics for a backward that does not read them, so the write
  // must not count as a change.
  const bool is_statistic = std::ranges::any_of(graph_.nodes, [&](const Node& node) {
    const auto is_target = [&](const Operand* read) {
      return read != nullptr && read->is_slot() && read->slot == both[0].slot;
    };
    return node.name == "aten::_native_batch_norm_legit_functional" &&
           (is_target(node.find("running_mean")) || is_target(node.find("running_var")));
  });
  if (is_statistic) both[0] = call("aten::data", {both[0]});
  for (Operand& each : both) {
    if (detached || is_statistic) each = call("aten::detach", {each});
  }
  slots_[name.to_string()] = call("aten::copy_", both).slot;
}

graph::Graph GraphReader::finish(Operands outputs) {
  graph_.outputs = std::move(outputs);
  graph::plan_lifetimes(graph_);
  return std::move(graph_);
}

}  // namespace torchc::model
