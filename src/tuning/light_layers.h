// Float32 layers so light that much of their time in LibTorch is its set-up.
#pragma once

#include "tuning/kernel.h"

namespace torchc::tuning {

extern const Kernel<ThreeTensors(const Tensor&, at::IntArrayRef, const MaybeTensor&,
                                 const MaybeTensor&, double)>
    kLayerNorm;
// At inference.
extern const Kernel<ThreeTensors(const Tensor&, const MaybeTensor&, const MaybeTensor&,
                                 const MaybeTensor&, const MaybeTensor&, bool, double, double)>
    kBatchNorm;
extern const Kernel<Tensor(const Tensor&, const Tensor&, int64_t, bool, bool)> kEmbedding;

}  // namespace torchc::tuning
