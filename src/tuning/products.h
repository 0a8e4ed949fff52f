// Float32 matrix products. They compile no code and keep nothing between calls.
#pragma once

#include "tuning/kernel.h"

namespace torchc::tuning {

extern const Kernel<Tensor(const Tensor&, const Tensor&)> kProduct;
extern const Kernel<Tensor(const Tensor&, const Tensor&)> kBatchedProduct;
extern const Kernel<Tensor(const Tensor&, const Tensor&, const Tensor&, const at::Scalar&,
                           const at::Scalar&)>
    kAddedProduct;

}  // namespace torchc::tuning
