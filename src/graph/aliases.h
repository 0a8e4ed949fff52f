// Which values may share memory, and which of them a graph changes in place.
#pragma once

#include "graph/graph.h"

namespace torchc::graph {

// It errs towards sharing and changing.
class Aliases {
 public:
  explicit Aliases(const Graph& graph);

  [[nodiscard]] bool is_written(Slot slot) const { return written_[groups_[slot]]; }
  // As `is_written`, but for writes such as `relu_(conv(x))`, which no other node can see.
  [[nodiscard]] bool is_visibly_written(Slot slot) const { return visible_[groups_[slot]]; }
  // Whether the caller may get its memory.
  [[nodiscard]] bool is_returned(Slot slot) const { return returned_[groups_[slot]]; }
  // How many operands and outputs read it.
  [[nodiscard]] size_t reads(Slot slot) const { return reads_[slot]; }

 private:
  Slot group_of(Slot slot);

  std::vector<Slot> groups_;
  std::vector<size_t> reads_;
  std::vector<bool> written_;
  std::vector<bool> visible_;
  std::vector<bool> returned_;
};

// Whether a call of an operator may change that operand in place.
bool may_write(const Node& node, size_t index);

// The slots that a node may change in place.
std::vector<Slot> written_slots(const Node& node);

// For dropout, batch norm and the like, the mode that the node is fixed in, if that matters.
std::optional<bool> training_mode(const Node& node);

}  // namespace torchc::graph
