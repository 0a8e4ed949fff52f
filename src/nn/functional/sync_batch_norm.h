#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

// Batch normalization in training, over the batches of all the ranks of a process group.
Tensor sync_batch_norm(const Tensor& input, const MaybeTensor& running_mean,
                       const MaybeTensor& running_var, const MaybeTensor& weight,
                       const MaybeTensor& bias, double momentum, double eps,
                       const Value& process_group);

}  // namespace torchc::functional
