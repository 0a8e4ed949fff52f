#include "model/pytree.h"

#include <fmt/ranges.h>

#include "io/json.h"
#include "print/repr.h"

namespace torchc::model {
namespace {

constexpr size_t kMaxPathLength = 200;

bool is_list_of_keys(const Value& keys, size_t count) {
  return keys.is_sequence() && keys.items().size() == count &&
         std::ranges::all_of(keys.items(), [](const Value& key) {
           return key.is_string() || key.is_number() || key.is_none();
         });
}

// A registered class keeps what it likes as its context. Those that name their children, as
// dataclasses and the outputs of transformers do, become dicts.
std::optional<Value> find_keys(const Value& context, size_t count) {
  if (context.is_dict() && context.find("dict_context") != nullptr) {
    return find_keys(context.at("dict_context"), count);
  }
  if (!context.is_string() || !context.to_string().starts_with('[')) {
    return is_list_of_keys(context, count) ? std::optional(context) : std::nullopt;
  }
  Value parsed = io::parse_json(context.to_string());
  if (is_list_of_keys(parsed, count)) return parsed;
  const bool is_dataclass = parsed.items().size() == 2 && is_list_of_keys(parsed.items()[0], count);
  return is_dataclass ? std::optional(parsed.items()[0]) : std::nullopt;
}

void set_keys(Tree& tree, const Value& keys) {
  Value::Entries places;
  for (const Value& key : keys.items()) places.emplace_back(key, uint64_t{places.size()});
  tree.keys = keys.items();
  tree.places = Value::dict(std::move(places));
  if (tree.keys.size() != tree.children.size() ||
      tree.places.entries().size() != tree.keys.size()) {
    fail(ErrorKind::Value, "a dict of inputs or outputs lacks one key for each item");
  }
}

Tree read_tree(const Value& spec, const Value& named_tuples, size_t first_leaf) {
  Tree tree{.first_leaf = first_leaf};
  if (spec.at("type").is_none()) {
    tree.leaf_count = 1;
    return tree;
  }
  for (const Value& child : spec.at("children_spec").items()) {
    tree.children.push_back(read_tree(child, named_tuples, first_leaf + tree.leaf_count));
    tree.leaf_count += tree.children.back().leaf_count;
  }
  const std::string& type = spec.at("type").to_string();
  const Value& context = spec.at("context");
  tree.kind =
      type.ends_with("list") || type.ends_with(".deque") ? Tree::Kind::List : Tree::Kind::Tuple;
  if (type == "collections.namedtuple") {
    const Value* definition = named_tuples.is_dict() ? named_tuples.find(context) : nullptr;
    if (definition != nullptr) set_keys(tree, definition->at("field_names"));
  } else if (const std::optional<Value> keys = find_keys(context, tree.children.size())) {
    tree.kind = Tree::Kind::Dict;
    set_keys(tree, *keys);
  }
  return tree;
}

}  // namespace

Tree Tree::parse(std::string_view text, const Value& named_tuples) {
  const Value parsed = io::parse_json(text);
  if (parsed.items().size() != 2 || parsed.items()[0] != Value(1)) {
    fail(ErrorKind::Value, "the nesting of its inputs or outputs is in an unknown format");
  }
  return read_tree(parsed.items()[1], named_tuples, 0);
}

void Tree::flatten(const Value& value, Value::Items& leaves) const {
  if (kind == Kind::Leaf) {
    leaves[first_leaf] = value;
  } else if (value.is_sequence() && kind != Kind::Dict) {
    if (value.items().size() != children.size()) {
      fail(ErrorKind::Value, "{} must have {} items, but has {}", path, children.size(),
           value.items().size());
    }
    for (size_t i = 0; i < children.size(); ++i) children[i].flatten(value.items()[i], leaves);
  } else if (value.is_dict() && keys.size() == children.size()) {
    for (const auto& [key, item] : value.entries()) {
      if (places.find(key) != nullptr) continue;
      fail(ErrorKind::Key, "{} was exported without the key {}", path, print::repr(key));
    }
    for (size_t i = 0; i < children.size(); ++i) {
      const Value* item = value.find(keys[i]);
      if (item == nullptr) fail(ErrorKind::Key, "{} lacks the key {}", path, print::repr(keys[i]));
      children[i].flatten(*item, leaves);
    }
  } else {
    fail(ErrorKind::Type, "{} must be a {}, but got {}", path,
         kind == Kind::Dict ? "dict" : "list or tuple", value.type_name());
  }
}

Value Tree::build(c10::ArrayRef<Value> leaves) const {
  if (kind == Kind::Leaf) return leaves.at(first_leaf);
  Value::Items items;
  for (const Tree& child : children) items.push_back(child.build(leaves));
  if (kind == Kind::List) return Value::list(std::move(items));
  if (kind == Kind::Tuple) return Value::tuple(std::move(items));
  Value::Entries entries;
  for (size_t i = 0; i < items.size(); ++i) entries.emplace_back(keys[i], std::move(items[i]));
  return Value::dict(std::move(entries));
}

const Tree* Tree::find(const Value& key) const {
  if (const Value* place = places.find(key)) return &children[place->to_int()];
  const bool is_position = kind != Kind::Dict && key.kind() == Value::Kind::Int &&
                           static_cast<size_t>(key.to_int()) < children.size();
  return is_position ? &children[key.to_int()] : nullptr;
}

std::string Tree::text(LeafText leaf_text) const {
  if (kind == Kind::Leaf) return leaf_text(first_leaf);
  std::vector<std::string> parts;
  for (size_t i = 0; i < children.size(); ++i) {
    const std::string key = kind == Kind::Dict ? print::repr(keys[i]) + ": " : "";
    parts.push_back(key + children[i].text(leaf_text));
  }
  const char* brackets = kind == Kind::Dict ? "{}" : kind == Kind::List ? "[]" : "()";
  return fmt::format("{}{}{}", brackets[0], fmt::join(parts, ", "), brackets[1]);
}

void Tree::set_path(std::string text, std::vector<std::string>& leaf_paths) {
  path = text.size() > kMaxPathLength ? text.substr(0, kMaxPathLength) : std::move(text);
  if (kind == Kind::Leaf) leaf_paths.push_back(path);
  for (size_t i = 0; i < children.size(); ++i) {
    const std::string key = kind == Kind::Dict ? print::repr(keys[i]) : std::to_string(i);
    children[i].set_path(fmt::format("{}[{}]", path, key), leaf_paths);
  }
}

Parameters::Parameters(Tree tree, const Value& names) {
  if (tree.children.size() != 2 || tree.children[0].kind != Tree::Kind::Tuple ||
      tree.children[1].kind != Tree::Kind::Dict) {
    fail(ErrorKind::Value, "its inputs are not a tuple of arguments and a dict of keywords");
  }
  const auto add = [&](const std::string& name, Tree& argument) {
    if (arguments_.find(name) != nullptr) fail(ErrorKind::Value, "two inputs are called {}", name);
    argument.set_path(name, leaf_paths_);
    arguments_.set(name, std::move(argument));
  };
  for (Tree& argument : tree.children[0].children) {
    const bool is_named = !names.is_none() && positional_ < names.items().size();
    add(is_named ? names.items()[positional_].to_string() : fmt::format("args_{}", positional_),
        argument);
    ++positional_;
  }
  Tree& keywords = tree.children[1];
  for (size_t i = 0; i < keywords.keys.size(); ++i) {
    add(keywords.keys[i].to_string(), keywords.children[i]);
  }
}

Value::Items Parameters::flatten(nn::Inputs inputs) const {
  // The file does not say in which order `forward` declared its keywords, unless there is just one.
  const size_t most = arguments_.size() == positional_ + 1 ? arguments_.size() : positional_;
  if (inputs.arguments.size() > most) {
    fail(ErrorKind::Type, "the model takes {} positional arguments, but got {}{}", positional_,
         inputs.arguments.size(),
         most < arguments_.size() ? "; pass by keyword what was exported by keyword" : "");
  }
  for (const auto& [name, value] : inputs.keywords) {
    if (arguments_.find(name.to_string()) != nullptr) continue;
    fail(ErrorKind::Type, "the model has no argument '{}'", name.to_string());
  }
  Value::Items leaves(leaf_paths_.size());
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const std::string& name = arguments_[index].first;
    const auto* keyword = std::ranges::find_if(inputs.keywords, [&](const Value::Entry& entry) {
      return entry.first.to_string() == name;
    });
    const bool by_position = index < inputs.arguments.size();
    if (by_position == (keyword != inputs.keywords.end())) {
      fail(ErrorKind::Type, "the model {} the argument '{}'", by_position ? "twice got" : "needs",
           name);
    }
    arguments_[index].second.flatten(by_position ? inputs.arguments[index] : keyword->second,
                                     leaves);
  }
  return leaves;
}

std::optional<size_t> Parameters::find_leaf(c10::ArrayRef<Value> keys) const {
  const Tree* tree = arguments_.find(keys.at(0).to_string());
  size_t used = 1;
  if (tree == nullptr && keys.size() > 1) {
    // An item of `*args` or `**kwargs`.
    const Value& item = keys[used++];
    if (keys[0] == Value("flat_args") && keys.size() == 2 &&
        static_cast<size_t>(item.to_int()) < leaf_paths_.size()) {
      return item.to_int();
    }
    tree = arguments_.find(item.is_string()
                               ? item.to_string()
                               : fmt::format("{}_{}", keys[0].to_string(), item.to_int()));
  }
  while (tree != nullptr && used < keys.size()) tree = tree->find(keys[used++]);
  if (tree == nullptr || tree->kind != Tree::Kind::Leaf) return std::nullopt;
  return tree->first_leaf;
}

std::string Parameters::text(Tree::LeafText leaf_text) const {
  std::vector<std::string> parts;
  for (const auto& [name, tree] : arguments_) {
    if (parts.size() == positional_) parts.emplace_back("*");
    parts.push_back(fmt::format("{}: {}", name, tree.text(leaf_text)));
  }
  return fmt::format("({})", fmt::join(parts, ", "));
}

}  // namespace torchc::model
