#pragma once

#include <c10/core/TensorImpl.h>

namespace torchc::tuning {

// Fetches what freeing these tensors will touch, side by side. Freeing alone would wait for each
// cache line in turn.
void prefetch_to_free(c10::ArrayRef<const c10::TensorImpl*> tensors) noexcept;

}  // namespace torchc::tuning
