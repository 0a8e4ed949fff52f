#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

namespace torchc::tuning {

// One way to compute an operator. table.cpp says where each is used.
template <class Signature>
struct Kernel;

template <class Result, class... Arguments>
struct Kernel<Result(Arguments...)> {
  const char* name;
  // It reads no floating-point values, so the choice repeats.
  bool (*suits)(Arguments...);
  // Gives nothing if it meets infinity or NaN whose effect is LibTorch's to say.
  std::optional<Result> (*run)(Arguments...);
};

using at::Tensor;
using MaybeTensor = std::optional<Tensor>;
using TwoTensors = std::tuple<Tensor, Tensor>;
using ThreeTensors = std::tuple<Tensor, Tensor, Tensor>;

}  // namespace torchc::tuning
