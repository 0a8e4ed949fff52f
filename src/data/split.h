#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::data {

std::vector<at::Tensor> random_split(int64_t length, at::ArrayRef<double> lengths,
                                     const std::optional<at::Generator>& generator);

}  // namespace torchc::data
