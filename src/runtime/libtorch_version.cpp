#include "runtime/libtorch_version.h"

#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#include <torch/version.h>

namespace torchc {
namespace {

std::optional<Error> find_mismatch() {
  // A plain C function, so it is safe to call in any release. Its top bytes are the version.
  const uint64_t packed = aoti_torch_abi_version();
  const std::string loaded =
      fmt::format("{}.{}.{}", packed >> 56U, (packed >> 48U) & 0xffU, (packed >> 40U) & 0xffU);
  const std::string built =
      fmt::format("{}.{}.{}", TORCH_VERSION_MAJOR, TORCH_VERSION_MINOR, TORCH_VERSION_PATCH);
  if (loaded == built) return std::nullopt;
  return Error(ErrorKind::Unavailable,
               fmt::format("torchc was built against LibTorch {0}, but this process has loaded "
                           "LibTorch {1}; build torchc against {1}, or check LD_LIBRARY_PATH",
                           built, loaded));
}

}  // namespace

const std::optional<Error>& libtorch_mismatch() {
  static const std::optional<Error> kMismatch = find_mismatch();
  return kMismatch;
}

}  // namespace torchc
