// On the CPU, convolution and pooling are much faster with the channels last in memory. A stretch
// of built-in layers can run that way unseen, if its result is put back in the usual order.
#pragma once

#include "nn/module.h"

namespace torchc::nn {

// Where the stretch of children that starts at `first` ends; `first` if there is nothing to gain.
size_t end_of_channels_last(const Named<ModulePtr>& children, size_t first, const Value& input);

at::Tensor run_channels_last(const Named<ModulePtr>& children, size_t first, size_t end,
                             const at::Tensor& input);

}  // namespace torchc::nn
