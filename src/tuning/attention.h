// Float32 attention. LibTorch's takes its products from the BLAS, and this takes ours.
#pragma once

#include "tuning/kernel.h"

namespace torchc::tuning {

extern const Kernel<TwoTensors(const Tensor&, const Tensor&, const Tensor&, double, bool,
                               const MaybeTensor&, std::optional<double>)>
    kAttention;
extern const Kernel<ThreeTensors(const Tensor&, const Tensor&, const Tensor&, const Tensor&,
                                 const Tensor&, const Tensor&, double, bool, const MaybeTensor&,
                                 std::optional<double>)>
    kAttentionBackward;

}  // namespace torchc::tuning
