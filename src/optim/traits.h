// What an optimizer keeps for each parameter, and which parameters it takes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace torchc::optim {

// One entry of a parameter's state, under Python's name for it.
struct Slot {
  enum class Shape : uint8_t {
    Parameter,
    Counter,  // a tensor with no dimensions
    Integer,  // no tensor
    Rows,     // the last three are Adafactor's: two factors for a matrix, and else no factors
    Columns,
    Unfactored,
  };

  std::string_view name;
  Shape shape = Shape::Parameter;
  double fill = 0;
  std::string_view fill_option;  // if given, it starts at this option's value
  std::string_view only_with;    // if given, it exists only once this option is on
};

inline constexpr Slot kStep{"step", Slot::Shape::Counter};

enum class SparseGradients : uint8_t {
  Refused,
  Added,     // as if they were dense
  ByRow,     // only the elements that they hold take a step
  Required,  // by row, and dense ones are refused
};

struct Traits {
  std::span<const Slot> slots;
  SparseGradients sparse = SparseGradients::Refused;
  bool complex = true;
  bool eager_state = false;  // made with the group, not at the first step
  bool only_matrices = false;
  bool only_one_group = false;
};

}  // namespace torchc::optim
