#include "graph/graph.h"

#include <ranges>

namespace torchc::graph {

Node Node::call(const char* name, const char* overload, std::vector<Operand> operands,
                Slot result) {
  const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
  for (const c10::Argument& rest : c10::ArrayRef(op.schema().arguments()).slice(operands.size())) {
    operands.push_back(Operand::of(rest.default_value().value()));
  }
  return {.name = name, .op = op, .operands = std::move(operands), .results = {{{result}}}};
}

const Operand* Node::find(std::string_view argument) const {
  const std::optional<int> index = op ? op->schema().argumentIndexWithName(argument) : std::nullopt;
  return index ? &operands[*index] : nullptr;
}

std::optional<Slot> Node::result() const {
  if (results.size() != 1 || results[0].unpacked || results[0].slots.empty()) return std::nullopt;
  return results[0].slots[0];
}

SlotType::Order SlotType::order_of(at::IntArrayRef sizes, at::IntArrayRef strides) {
  const auto is_dense = [&](const auto& inner_to_outer) {
    uint64_t expected = 1;
    for (const size_t axis : inner_to_outer) {
      if (sizes[axis] != 1 && std::cmp_not_equal(strides[axis], expected)) return false;
      expected *= sizes[axis];
    }
    return true;
  };
  if (is_dense(std::views::iota(size_t{0}, sizes.size()) | std::views::reverse)) {
    return Order::RowMajor;
  }
  return sizes.size() == 4 && is_dense(std::array{1, 3, 2, 0}) ? Order::ChannelsLast : Order::Other;
}

}  // namespace torchc::graph
