#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "session.h"

namespace bench {
namespace {

constexpr int kTensors = 256;

// A file of 1 GB, which has no name by the time this returns and so goes with the process.
std::string checkpoint(const char* format) {
  const torchc_context ctx = context();
  const std::string path =
      std::filesystem::temp_directory_path() / ("torchc-bench-" + std::to_string(getpid()));
  torchc_scope_open(ctx);
  torchc_value tensors = torchc_value_dict(ctx, nullptr, 0, nullptr, 0);
  const int64_t count = 1 << 20;
  for (int i = 0; i < kTensors; ++i) {
    const torchc_tensor tensor = torchc_rand(ctx, &count, 1, TORCHC_NO_OPTIONS);
    tensors = torchc_value_with(ctx, tensors, std::to_string(i).c_str(),
                                torchc_value_from_tensor(ctx, tensor));
  }
  require(torchc_io_save(ctx, tensors, path.c_str(), format));
  torchc_scope_close(ctx);
  const int file = open(path.c_str(), O_RDONLY);
  std::filesystem::remove(path);
  return "/proc/self/fd/" + std::to_string(file);
}

// Loads it and reads every tensor once.
Case load_case(const char* format, bool mapped = false) {
  const torchc_context ctx = context();
  return scoped_case([ctx, mapped, path = checkpoint(format)] {
    const torchc_value tensors = mapped ? torchc_io_load_mapped(ctx, path.c_str())
                                        : torchc_io_load(ctx, path.c_str(), nullptr);
    std::vector<torchc_tensor> sums(kTensors);
    for (int i = 0; i < kTensors; ++i) {
      sums[i] =
          torchc_sum(ctx, torchc_value_to_tensor(ctx, torchc_value_at(ctx, tensors, i)), nullptr);
    }
    return torchc_stack(ctx, sums.data(), kTensors, 0);
  });
}

const Registration kTorch("load-1gb", "micro", [] { return load_case("torch"); });
const Registration kSafetensors("load-1gb-safetensors", "micro",
                                [] { return load_case("safetensors"); });
const Registration kMappedTorch("load-1gb-mapped", "micro",
                                [] { return load_case("torch", true); });
const Registration kMappedSafetensors("load-1gb-safetensors-mapped", "micro",
                                      [] { return load_case("safetensors", true); });

}  // namespace
}  // namespace bench
