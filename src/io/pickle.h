#pragma once

#include <deque>

#include "io/source.h"
#include "runtime/value.h"

namespace torchc::io {

// A pickle as a graph that only records what Python would import and call. Nothing is run.
class Pickle {
 public:
  struct Node {
    enum class Kind : uint8_t {
      Leaf,       // `value` is None, a number, a string or bytes
      List,       //
      Set,        //
      FrozenSet,  //
      Tuple,      //
      Dict,       // `items` are keys and values in turn
      Global,     // `value` is "module.name"
      Call,       // `callee(*arguments)`, which then got `items` and `state`
      Reference,  // `arguments` is the persistent id
    };

    Kind kind;
    bool is_shared = false;  // it has several parents, so it may be part of a cycle
    Value value;
    std::vector<const Node*> items;
    const Node* callee = nullptr;
    const Node* arguments = nullptr;
    const Node* state = nullptr;

    // The item of a tuple or list.
    [[nodiscard]] const Node& operator[](size_t index) const;
    // The name of a global, or else empty.
    [[nodiscard]] std::string_view global() const;
  };

  // Parses the pickle that starts at `offset`.
  explicit Pickle(const Source& source, uint64_t offset = 0);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  [[nodiscard]] const Node& root() const { return *root_; }
  [[nodiscard]] const std::deque<Node>& nodes() const { return nodes_; }
  // In bytes.
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  std::deque<Node> nodes_;
  const Node* root_ = nullptr;
  uint64_t size_ = 0;
};

}  // namespace torchc::io
