#pragma once

namespace torchc::tuning {

// LibTorch's oneDNN keeps something for each shape that it meets: 1,024 descriptions for each
// thread, and 1,024 pieces of code for the process. This keeps fewer, unless the user has chosen.
// Call before oneDNN first runs.
void bound_onednn_caches();

}  // namespace torchc::tuning
