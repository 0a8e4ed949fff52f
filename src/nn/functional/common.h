// What the functions of torch.nn.functional share.
#pragma once

#include <ATen/ATen.h>

#include "runtime/value.h"

namespace torchc::functional {

using at::IntArrayRef;
using at::Tensor;
using Ints = c10::SmallVector<int64_t, 6>;
using MaybeTensor = std::optional<Tensor>;
using MaybeInts = std::optional<IntArrayRef>;
using MaybeFloats = std::optional<c10::ArrayRef<double>>;
using TensorPair = std::tuple<Tensor, Tensor>;

// Lets one function serve the 1d, 2d and 3d schemas.
template <size_t Dims, auto Function, class... Rest>
auto in_dims(Rest&&... rest) {
  return Function(Dims, std::forward<Rest>(rest)...);
}

// Where `given` stands among `choices`, or a value error that lists them.
int64_t choice(std::string_view name, std::string_view given,
               c10::ArrayRef<std::string_view> choices);

// One item for each dimension; a single item stands for all of them.
template <class Number>
c10::SmallVector<Number, 6> per_dim(std::string_view name, c10::ArrayRef<Number> given,
                                    size_t dims) {
  if (given.size() == 1) return c10::SmallVector<Number, 6>(dims, given[0]);
  if (given.size() != dims) {
    fail(ErrorKind::Value, "{} must have {} items, not {}", name, dims, given.size());
  }
  return c10::SmallVector<Number, 6>(given.begin(), given.end());
}

// The last `dims` sizes of `input`, each times its factor and rounded down.
Ints scaled_sizes(const Tensor& input, c10::ArrayRef<double> factors);

void require_rank(std::string_view name, const Tensor& tensor, int64_t least, int64_t most);
void require_shape(std::string_view name, const Tensor& tensor, IntArrayRef shape);

}  // namespace torchc::functional
