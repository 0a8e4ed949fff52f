#include "io/pickle_refusal.h"

#include <algorithm>

namespace torchc::io {
namespace {

using Node = Pickle::Node;
using Kind = Node::Kind;

std::string_view class_name(const Node& node) {
  if (node.kind != Kind::Call) return node.global();
  // The legacy format saves a module's class as ("module", class, file, source).
  if (node.callee->kind == Kind::Reference) return (*node.callee->arguments)[1].global();
  const std::string_view name = node.callee->global();
  if (name.starts_with("torch._tensor._rebuild_from_type")) return (*node.arguments)[1].global();
  if (name == "torch._utils._rebuild_wrapper_subclass") return (*node.arguments)[0].global();
  return name;
}

bool is_module(const Node& node) {
  return node.state != nullptr && std::ranges::any_of(node.state->items, [](const Node* item) {
           return item->value == "_parameters";
         });
}

// Python for plain data with the same contents as the object at `place`.
std::string plain_form(const Node& node, std::string_view name, const std::string& place) {
  if (is_module(node) || name.starts_with("torch.optim.")) return place + ".state_dict()";
  if (name == "torch._utils._rebuild_nested_tensor" || name.starts_with("torch.nested.")) {
    return place + ".unbind()";
  }
  if (name.ends_with(".DTensor")) return place + ".full_tensor()";
  if (node.kind == Kind::Call && node.callee->global().starts_with("torch._tensor.")) {
    return place + ".as_subclass(torch.Tensor)";
  }
  if (name == "torch._C.Generator") return place + ".get_state()";
  if (name == "builtins.range" || name == "builtins.xrange") return fmt::format("list({})", place);
  const bool has_attributes = node.state != nullptr && node.state->kind == Kind::Dict;
  if (node.kind == Kind::Call && !node.items.empty()) return fmt::format("dict({})", place);
  return fmt::format("{}({})", has_attributes ? "vars" : "str", place);
}

}  // namespace

void refuse(const Node& node, std::span<const Value> place) {
  const std::string_view name = class_name(node);
  if (name.empty()) fail(ErrorKind::Value, "its pickle calls something that is not data");
  std::string expression = place.empty() && is_module(node) ? "model" : "data";
  for (const Value& key : place) {
    expression += key.is_string() ? fmt::format("[{:?}]", key.to_string().substr(0, 80))
                  : key.kind() == Value::Kind::Int ? fmt::format("[{}]", key.to_int())
                                                   : "[...]";
  }
  const std::string plain = plain_form(node, name, expression);
  fail(ErrorKind::Value,
       "it holds {} {}{}, which only Python code can rebuild. In Python, save plain data: {}{}",
       is_module(node) ? "the whole module" : "a pickled", name,
       place.empty() ? "" : " at " + expression,
       place.empty() ? fmt::format("torch.save({}, path)", plain)
                     : fmt::format("{} = {}; torch.save(data, path)", expression, plain),
       is_module(node) ? ". To run the model too: torch.export.save(torch.export.export(model, "
                         "example_inputs), \"model.pt2\")"
                       : "");
}

}  // namespace torchc::io
