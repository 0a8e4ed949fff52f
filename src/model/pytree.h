// The nesting of a model's inputs and outputs, as torch.utils._pytree serializes it.
#pragma once

#include <c10/util/FunctionRef.h>

#include "nn/module.h"

namespace torchc::model {

struct Tree {
  enum class Kind : uint8_t { Leaf, Tuple, List, Dict };
  using LeafText = c10::function_ref<std::string(size_t leaf)>;

  // `named_tuples` gives the fields of each named tuple's class, or is None.
  static Tree parse(std::string_view text, const Value& named_tuples = {});

  // Fills in its own leaves, or fails if `value` is nested otherwise.
  void flatten(const Value& value, Value::Items& leaves) const;
  [[nodiscard]] Value build(c10::ArrayRef<Value> leaves) const;
  // By key, field name or position. Null if there is none.
  [[nodiscard]] const Tree* find(const Value& key) const;
  [[nodiscard]] std::string text(LeafText leaf_text) const;
  // Names this node and all below it, for messages. Appends the leaves' names.
  void set_path(std::string text, std::vector<std::string>& leaf_paths);

  Kind kind = Kind::Leaf;
  std::vector<Tree> children;
  Value::Items keys;               // of a dict or a named tuple
  Value places = Value::dict({});  // from each key to its child's position
  size_t first_leaf = 0;
  size_t leaf_count = 0;
  std::string path;
};

// The arguments of `forward`.
class Parameters {
 public:
  // `tree` is the pair of positional and keyword arguments. `names` is a list, or None.
  Parameters(Tree tree, const Value& names);

  [[nodiscard]] Value::Items flatten(nn::Inputs inputs) const;
  // The leaf that a guard means by `L[keys[0]][keys[1]]...`.
  [[nodiscard]] std::optional<size_t> find_leaf(c10::ArrayRef<Value> keys) const;
  [[nodiscard]] const std::vector<std::string>& leaf_paths() const { return leaf_paths_; }
  // `(x: ..., *, mask: ...)`
  [[nodiscard]] std::string text(Tree::LeafText leaf_text) const;

 private:
  nn::Named<Tree> arguments_;
  size_t positional_ = 0;
  std::vector<std::string> leaf_paths_;
};

}  // namespace torchc::model
