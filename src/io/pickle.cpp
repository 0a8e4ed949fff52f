#include "io/pickle.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "io/limits.h"
#include "io/origins.h"
#include "io/pickle_opcodes.h"
#include "io/wide_integers.h"

namespace torchc::io {
namespace {

using Node = Pickle::Node;
using Kind = Node::Kind;

// Reads a source in order, through a buffer.
class Cursor {
 public:
  Cursor(const Source& source, uint64_t offset) : source_(source), position_(offset) {}

  [[nodiscard]] uint64_t position() const { return position_; }

  std::string take(uint64_t count) {
    if (count <= kBufferBytes) return std::string(take_buffered(count));
    unread_ = {};
    return source_.read(std::exchange(position_, position_ + count), count);
  }

  template <class Number>
  Number take_number() {
    std::array<char, sizeof(Number)> bytes{};
    take_buffered(bytes.size()).copy(bytes.data(), bytes.size());
    return std::bit_cast<Number>(bytes);
  }

  std::string take_line() {
    std::string line;
    for (char next = take_number<char>(); next != '\n'; next = take_number<char>()) {
      if (line.size() == kMaxNameBytes) fail(ErrorKind::Value, "its pickle has an endless name");
      line += next;
    }
    return line;
  }

  static constexpr uint64_t kMaxNameBytes = 1000;

 private:
  static constexpr uint64_t kBufferBytes = 16 << 10;

  std::string_view take_buffered(uint64_t count) {
    if (unread_.size() < count) {
      source_.require(position_, count);
      buffer_ = source_.read(position_, std::min(kBufferBytes, source_.size() - position_));
      unread_ = buffer_;
    }
    const std::string_view taken = unread_.substr(0, count);
    unread_.remove_prefix(count);
    position_ += count;
    return taken;
  }

  const Source& source_;
  uint64_t position_;
  std::string buffer_;
  std::string_view unread_;
};

class Machine {
 public:
  Machine(const Source& source, uint64_t offset, std::deque<Node>& nodes)
      : input_(source, offset), start_(offset), nodes_(nodes) {}

  const Node* run() {
    for (auto opcode = input_.take_number<Opcode>(); opcode != Opcode::Stop;
         opcode = input_.take_number<Opcode>()) {
      step(opcode);
    }
    return pop();
  }

  [[nodiscard]] uint64_t bytes_read() const { return input_.position() - start_; }

 private:
  void step(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case Proto: input_.take_number<uint8_t>(); return;
      case Frame: input_.take_number<uint64_t>(); return;
      case Mark: return marks_.push_back(stack_.size());
      case Pop: pop(); return;
      case PopMark: pop_marked(); return;

      case None: return push_leaf({});
      case NewTrue: return push_leaf(true);
      case NewFalse: return push_leaf(false);
      case Int: return push_decimal(input_.take_line());
      case BinInt: return push_leaf(input_.take_number<int32_t>());
      case BinInt1: return push_leaf(input_.take_number<uint8_t>());
      case BinInt2: return push_leaf(input_.take_number<uint16_t>());
      case Long1: return push_leaf(decode_integer(take_counted<uint8_t>()));
      case Long4: fail(ErrorKind::Value, "an integer takes more than {} bytes", kMaxIntegerBytes);
      case BinFloat:
        return push_leaf(std::bit_cast<double>(__builtin_bswap64(input_.take_number<uint64_t>())));
      case ShortBinString:
      case ShortBinUnicode: return push_leaf(take_counted<uint8_t>());
      case BinString:
      case BinUnicode: return push_leaf(take_counted<uint32_t>());
      case BinUnicode8: return push_leaf(take_counted<uint64_t>());
      case ShortBinBytes: return push_leaf(Value::bytes(take_counted<uint8_t>()));
      case BinBytes: return push_leaf(Value::bytes(take_counted<uint32_t>()));
      case BinBytes8: return push_leaf(Value::bytes(take_counted<uint64_t>()));
      case ByteArray8:
        return push_leaf(origin::mark(Value::bytes(take_counted<uint64_t>()), origin::kByteArray));

      case EmptyTuple: return push({.kind = Kind::Tuple});
      case Tuple1: return push({.kind = Kind::Tuple, .items = pop_many(1)});
      case Tuple2: return push({.kind = Kind::Tuple, .items = pop_many(2)});
      case Tuple3: return push({.kind = Kind::Tuple, .items = pop_many(3)});
      case Tuple: return push({.kind = Kind::Tuple, .items = pop_marked()});
      case EmptyList: return push({.kind = Kind::List});
      case EmptySet: return push({.kind = Kind::Set});
      case FrozenSet: return push({.kind = Kind::FrozenSet, .items = pop_marked()});
      case Append: return extend(Kind::List, pop_many(1));
      case Appends: return extend(Kind::List, pop_marked());
      case AddItems: return extend(Kind::Set, pop_marked());
      case EmptyDict: return push({.kind = Kind::Dict});
      case SetItem: return extend(Kind::Dict, pop_many(2));
      case SetItems: return extend(Kind::Dict, pop_marked());

      case Global: {
        const std::string module = input_.take_line();
        return push_global(module, input_.take_line());
      }
      case StackGlobal: {
        const auto names = pop_many(2);
        return push_global(names[0]->value.to_string(), names[1]->value.to_string());
      }
      case NewObjEx: pop(); [[fallthrough]];  // no class that can be loaded takes keywords
      case NewObj:
      case Reduce: {
        const auto call = pop_many(2);
        return push({.kind = Kind::Call, .callee = call[0], .arguments = call[1]});
      }
      case Build: {
        const Node* state = pop();
        if (top().kind != Kind::Call) fail_as_corrupt("state for what is not an object");
        top().state = state;
        return;
      }
      case BinPersId: return push({.kind = Kind::Reference, .arguments = pop()});

      case BinPut: return remember(input_.take_number<uint8_t>());
      case LongBinPut: return remember(input_.take_number<uint32_t>());
      case Memoize: return remember(memo_.size());
      case BinGet: return recall(input_.take_number<uint8_t>());
      case LongBinGet: return recall(input_.take_number<uint32_t>());
      default: fail_as_corrupt("an opcode that protocols 2 to 5 do not use");
    }
  }

  [[noreturn]] void fail_as_corrupt(std::string_view what) const {
    fail(ErrorKind::Value, "its pickle is corrupt at byte {}: {}", bytes_read(), what);
  }

  template <class Count>
  std::string take_counted() {
    return input_.take(input_.take_number<Count>());
  }

  void push(Node node) {
    if (nodes_.size() == kMaxObjects) {
      fail(ErrorKind::Value, "its pickle has more than {} objects; keep long lists as tensors",
           kMaxObjects);
    }
    stack_.push_back(&nodes_.emplace_back(std::move(node)));
  }

  void push_leaf(Value value) { push({.kind = Kind::Leaf, .value = std::move(value)}); }

  // How Python 2 wrote an int from 2^31.
  void push_decimal(std::string_view text) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) fail_as_corrupt("a bad integer");
    push_leaf(number);
  }

  void push_global(std::string_view module, std::string_view name) {
    if (module.size() + name.size() > Cursor::kMaxNameBytes) fail_as_corrupt("an endless name");
    // Protocol 2 uses the names of Python 2, and numpy 2 renamed its core.
    if (module == "__builtin__") module = "builtins";
    const std::string full = fmt::format("{}.{}", module, name);
    constexpr std::string_view kOldCore = "numpy.core.";
    push({.kind = Kind::Global,
          .value =
              full.starts_with(kOldCore) ? "numpy._core." + full.substr(kOldCore.size()) : full});
  }

  void require_stack(size_t count) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) {
      fail_as_corrupt("too little on the stack");
    }
  }

  Node& top() {
    require_stack(1);
    return *stack_.back();
  }

  const Node* pop() { return pop_many(1).front(); }

  std::vector<const Node*> pop_many(size_t count) {
    require_stack(count);
    std::vector<const Node*> nodes(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return nodes;
  }

  std::vector<const Node*> pop_marked() {
    if (marks_.empty()) fail_as_corrupt("no mark");
    auto nodes = pop_many(stack_.size() - marks_.back());
    marks_.pop_back();
    return nodes;
  }

  void extend(Kind kind, const std::vector<const Node*>& items) {
    Node& target = top();
    if (target.kind != kind && target.kind != Kind::Call) fail_as_corrupt("items for no container");
    target.items.insert(target.items.end(), items.begin(), items.end());
  }

  void remember(uint64_t index) {
    // Picklers number their objects in order, and each takes a byte at least.
    if (index > bytes_read()) fail_as_corrupt("an absurd memo index");
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = &top();
  }

  void recall(uint64_t index) {
    if (index >= memo_.size() || memo_[index] == nullptr) fail_as_corrupt("an unknown memo index");
    memo_[index]->is_shared = true;
    stack_.push_back(memo_[index]);
  }

  Cursor input_;
  uint64_t start_;
  std::deque<Node>& nodes_;
  std::vector<Node*> stack_;
  std::vector<size_t> marks_;
  std::vector<Node*> memo_;
};

}  // namespace

const Node& Node::operator[](size_t index) const {
  if (index >= items.size()) fail(ErrorKind::Value, "its pickle is corrupt: a tuple is too short");
  return *items[index];
}

std::string_view Node::global() const {
  return kind == Kind::Global ? std::string_view(value.to_string()) : std::string_view();
}

Pickle::Pickle(const Source& source, uint64_t offset) {
  Machine machine(source, offset, nodes_);
  root_ = machine.run();
  size_ = machine.bytes_read();
}

}  // namespace torchc::io
