// Float32 3x3 convolutions by Winograd's method, whose matrix products are LibTorch's. Infinity or
// NaN would spread over a tile, so where one appears the result is undefined, and the caller runs
// the plain convolution.
#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::tuning::winograd {

struct Settings {
  at::IntArrayRef stride;
  at::IntArrayRef padding;
  at::IntArrayRef dilation;
  int64_t groups;
};

// Whether these functions can do this convolution, and faster than oneDNN on this processor.
bool suits(const at::Tensor& input, const at::Tensor& weight, const Settings& settings);

// relu(result * scale + bias + residual). Each tensor is float32 and fits, or is undefined.
struct Epilogue {
  at::Tensor scale;
  at::Tensor bias;
  at::Tensor residual;
  bool rectifies = false;
};

// These two give channels-last images.
at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight, int64_t padding,
                    const Epilogue& epilogue);
at::Tensor input_gradient(const at::Tensor& gradient, const at::Tensor& weight, int64_t padding);

at::Tensor weight_gradient(const at::Tensor& gradient, const at::Tensor& input, int64_t padding);

}  // namespace torchc::tuning::winograd
