#include "if_brief.h"

#include <algorithm>
#include <array>

namespace torchc::capi {

bool are_tiny(std::initializer_list<torchc_tensor> tensors) noexcept {
  constexpr int64_t kMaxElements = 1024;
  // From the last dimension. An empty one counts as 1, since a reduction can drop it.
  std::array<int64_t, 6> broadcast{1, 1, 1, 1, 1, 1};
  for (const torchc_tensor handle : tensors) {
    if (handle.id == 0) continue;
    const Pin pin(handle.id);
    if (!pin || !pin->is_strided || !pin->payload.tensor.is_cpu()) return false;
    const at::IntArrayRef sizes = pin->payload.tensor.sizes();
    if (sizes.size() > broadcast.size()) return false;
    std::transform(sizes.rbegin(), sizes.rend(), broadcast.begin(), broadcast.begin(),
                   std::ranges::max);
  }
  int64_t elements = 1;
  return std::ranges::all_of(broadcast, [&](int64_t size) {
    return size <= kMaxElements && (elements *= size) <= kMaxElements;
  });
}

}  // namespace torchc::capi
