// What operators need and LibTorch does not check: without these, a call can crash or never return.
#pragma once

#include <c10/core/DispatchKey.h>

#include <vector>

#include "preconditions/call.h"

namespace torchc::preconditions {

struct Row {
  // Names between spaces. Each stands for all its overloads, and for its in-place form
  // unless it starts with `=`.
  std::string_view operators;
  // What `check` gets. The row skips an overload that lacks one, unless its name ends in `?`.
  // `a|b` is whichever of the two the overload has. `result`, alone, is checked after the call.
  std::string_view arguments;
  void (*check)(Call call);
  // Every call passes BackendSelect. A back end's key confines the row, and its cost, to that one.
  c10::DispatchKey key = c10::DispatchKey::BackendSelect;
};

std::vector<Row> table();

bool are_sparse_invariants_checked();
void set_sparse_invariants_checked(bool enabled);

// Puts the checks into LibTorch's dispatcher. They then hold for typed functions, calls by name,
// graphs and LibTorch's own composite operators alike, and other operators pay nothing.
void install();

}  // namespace torchc::preconditions
