#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "session.h"

namespace bench {
namespace {

constexpr int kTensors = 256;

bool save_checkpoint(const std::string& path, const char* format) {
  const torchc_context ctx = context();
  torchc_value tensors = torchc_value_dict(ctx, nullptr, 0, nullptr, 0);
  const int64_t count = 1 << 20;
  for (int i = 0; i < kTensors; ++i) {
    const torchc_tensor tensor = torchc_rand(ctx, &count, 1, TORCHC_NO_OPTIONS);
    tensors = torchc_value_with(ctx, tensors, std::to_string(i).c_str(),
                                torchc_value_from_tensor(ctx, tensor));
  }
  return torchc_io_save(ctx, tensors, path.c_str(), format);
}

// A file of 1 GB, which has no name by the time this returns and so goes with the process.
std::string checkpoint(const char* format) {
  const std::string path =
      std::filesystem::temp_directory_path() / ("torchc-bench-" + std::to_string(getpid()));
  // A child writes it, so that this process's memory is that of loading alone.
  if (fork() == 0) _exit(save_checkpoint(path, format) ? 0 : 1);
  wait(nullptr);
  const int file = open(path.c_str(), O_RDONLY);
  if (file < 0) throw std::runtime_error("the checkpoint could not be saved");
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
