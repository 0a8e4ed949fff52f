// Steps through LibTorch's fused operators. They check nothing, so they take only a Batch.
#pragma once

#include "optim/batch.h"

namespace torchc::optim {

using FusedStep = void (*)(const Arguments& options, const Batch& batch);

void fused_adagrad(const Arguments& options, const Batch& batch);
void fused_adam(const Arguments& options, const Batch& batch);
void fused_sgd(const Arguments& options, const Batch& batch);

}  // namespace torchc::optim
