// Nodes that do more than call an operator. Their results are for the caller to fill in.
#pragma once

#include "graph/arithmetic.h"
#include "graph/graph.h"

namespace torchc::graph {

using Body = std::shared_ptr<const Graph>;
using Operands = std::vector<Operand>;

inline constexpr std::string_view kWithoutGrad = "no_grad";

Node arithmetic_node(std::string_view name, const Arithmetic& arithmetic, Operands numbers);

// The operands are the predicate, then the branches' inputs.
Node cond_node(const Body& if_true, const Body& if_false, Operands operands);

// The operands are both bodies' inputs. Of them, `body` gives new values to those from `first`.
Node while_node(const Body& condition, const Body& body, size_t first, Operands operands);

// Runs `body` once for each row of the `sliced` operands, which follow the `carried` ones, which
// start at `first`. Its first outputs are the next carried values, and the rest are stacked.
Node scan_node(const Body& body, size_t first, size_t carried, size_t sliced, Operands operands);

Node grad_mode_node(bool enabled, const Body& body, Operands operands);

// The operands are the device, then the body's inputs. No dtype means the device's current one.
Node autocast_node(bool enabled, std::optional<at::ScalarType> dtype, const Body& body,
                   Operands operands);

}  // namespace torchc::graph
