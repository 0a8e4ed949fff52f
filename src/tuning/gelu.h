#pragma once

#include "tuning/kernel.h"

namespace torchc::tuning {

// LibTorch's float32 GELU has oneDNN compile code for each shape, and its tanh form is slow.
extern const Kernel<Tensor(const Tensor&, std::string_view)> kGelu;

}  // namespace torchc::tuning
