#pragma once

#include <stdexcept>

#include "peer.h"
#include "torchc.h"

namespace bench {

// The process's context, seeded as every peer is.
inline torchc_context context() {
  static const torchc_context kContext = [] {
    const torchc_context ctx = torchc_context_new();
    torchc_random_manual_seed(ctx, 0);
    return ctx;
  }();
  return kContext;
}

// A failed context does nothing, very quickly, so no time counts without this.
inline void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error(torchc_error_message(context()));
}

inline double item(torchc_tensor tensor) {
  double number = 0;
  require(torchc_tensor_read(context(), tensor, TORCHC_DTYPE_FLOAT64, &number, sizeof number));
  return number;
}

inline double mean_magnitude(torchc_tensor tensor) {
  return item(torchc_mean(context(), torchc_abs(context(), tensor), nullptr));
}

// A case whose every run is `step` in a scope. The first result's mean magnitude is its check.
template <class Step>
Case scoped_case(const Step& step) {
  const torchc_context ctx = context();
  torchc_scope_open(ctx);
  const double check = mean_magnitude(step());
  torchc_scope_close(ctx);
  return {[=] {
            torchc_scope_open(ctx);
            require(step().id != 0);
            torchc_scope_close(ctx);
          },
          {check}};
}

}  // namespace bench
