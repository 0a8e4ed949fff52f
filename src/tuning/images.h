// Work on float32 images. Results have the strides that LibTorch's own would have.
#pragma once

#include "tuning/kernel.h"

namespace torchc::tuning {

// These two only pick pixels, so they can run channels-last inside at no cost in accuracy.
extern const Kernel<TwoTensors(const Tensor&, at::IntArrayRef, at::IntArrayRef, at::IntArrayRef,
                               at::IntArrayRef, bool)>
    kMaxPool;
extern const Kernel<Tensor(const Tensor&, at::IntArrayRef, std::optional<double>,
                           std::optional<double>)>
    kUpsampleNearest;

// The two ways to do finish_convolution: in one pass, and in one for each part.
using Epilogue = Tensor(const Tensor& image, const Tensor& scale, const Tensor& shift,
                        const Tensor& residual, bool rectifies);
extern const Kernel<Epilogue> kEpilogue;
Epilogue stock_epilogue;

}  // namespace torchc::tuning
