#pragma once

#include <torch/torch.h>

#include "peer.h"

namespace bench {

template <class Result>
torch::Tensor first(const Result& result) {
  if constexpr (std::is_same_v<Result, torch::Tensor>) {
    return result;
  } else {
    return std::get<0>(result);
  }
}

// A case whose every run is `step`. The first result's mean magnitude is its check.
template <class Step>
Case tensor_case(Step step) {
  const torch::Tensor first = step();
  return {[kept = std::move(step)]() mutable { kept(); }, {first.abs().mean().item<double>()}};
}

// Seeds the generator as every peer does.
inline const bool kSeeded = (torch::manual_seed(0), true);

}  // namespace bench
