// The arithmetic that an exported program keeps as text: sizes as sympy writes them, such as
// `Mul(Integer(2), Symbol('s0'))`, and guards as Python, such as `L['x'].size()[0] % 2 == 0`.
#pragma once

#include <map>

#include "graph/arithmetic.h"
#include "model/pytree.h"

namespace torchc::model {

// From each symbol's name to its place among a call's values for them.
using Symbols = std::map<std::string, size_t, std::less<>>;

class Formula {
 public:
  static constexpr int kMaxDepth = 100;
  static constexpr size_t kMaxLength = 1 << 16;

  explicit Formula(int64_t number);
  // Adds the symbols that it meets to `symbols`.
  Formula(std::string_view text, const Parameters& parameters, Symbols& symbols);

  // `leaves` are the call's inputs, and `symbols` has a value in each place that the formula uses.
  [[nodiscard]] c10::Scalar evaluate(c10::ArrayRef<Value> leaves,
                                     c10::ArrayRef<std::optional<int64_t>> symbols) const;
  // The places of its symbols.
  [[nodiscard]] const std::vector<size_t>& symbols() const { return symbols_; }
  // As Python would write it.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  class Parser;

  // In postfix order, so that evaluation needs no recursion.
  struct Step {
    enum class Kind : uint8_t { Number, Symbol, Input, Size, Stride, Offset, Apply };

    Kind kind;
    size_t place = 0;    // of the symbol or the leaf
    c10::Scalar number;  // or the dimension
    const graph::Arithmetic* arithmetic = nullptr;
  };

  std::vector<Step> steps_;
  std::vector<size_t> symbols_;
  std::string text_;
};

}  // namespace torchc::model
