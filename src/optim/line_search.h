#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

namespace torchc::optim {

// The objective at some distance along a direction.
struct Probe {
  double distance = 0;
  double loss = 0;
  double slope = 0;
  at::Tensor grad;
};

// Looks for a point that meets the strong Wolfe conditions, trying `distance` first and then at
// most `more_probes` others. It gives up once the candidates lie within `resolution` of each other.
Probe strong_wolfe(c10::function_ref<Probe(double)> probe, const Probe& start, double distance,
                   int64_t more_probes, double resolution);

}  // namespace torchc::optim
