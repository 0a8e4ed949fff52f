#include <iostream>

#include "commands.h"
#include "session.h"

namespace cli {

void info() {
  const torchc_context ctx = context();
  const torchc_value no_cuda = torchc_cuda_unavailable_reason(ctx);
  for (const auto& [name, value] : entries(torchc_runtime_build_info(ctx))) {
    std::cout << text(name) << ": " << shown(value);
    if (text(name) == "cuda" && no_cuda.id != 0) std::cout << " (" << text(no_cuda) << ')';
    std::cout << '\n';
  }
  int64_t threads = 0;
  int64_t gpus = 0;
  torchc_runtime_thread_count(ctx, &threads);
  torchc_cuda_device_count(ctx, &gpus);
  check();
  std::cout << "threads: " << threads << '\n';
  for (int64_t i = 0; i < gpus; ++i) {
    const std::string device = "cuda:" + std::to_string(i);
    std::cout << device << ": " << text(torchc_cuda_device_name(ctx, device.c_str())) << '\n';
  }
}

}  // namespace cli
