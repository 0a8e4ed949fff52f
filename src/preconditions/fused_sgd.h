#pragma once

namespace torchc::preconditions {

// Before LibTorch 2.14, the CPU kernel of _fused_sgd_ never stores the float16 and bfloat16
// parameters that it computes in vectors. On those releases, this gives it float32 copies.
void mend_fused_sgd();

}  // namespace torchc::preconditions
