// A rule's whole step in one pass over CPU memory.
#pragma once

#include "optim/rules.h"

namespace torchc::optim {

// Arrays that lie in the same order. A buffer that the options leave unused is null.
template <class Real>
struct Memory {
  Real* param;
  const Real* grad;
  rules::Buffers<Real*> state;
};

// Steps the elements from `begin` to `end`. The result is the same on any processor, and however
// the range is divided.
template <class Rule, class Real>
void run_kernel(const Rule& rule, const Memory<Real>& memory, size_t begin, size_t end);

}  // namespace torchc::optim
