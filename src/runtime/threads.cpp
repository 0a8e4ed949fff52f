#include "runtime/threads.h"

#include <ATen/Parallel.h>

#include <atomic>

#include "runtime/error.h"

namespace torchc {
namespace {

constexpr int64_t kMaxThreads = 4096;

std::atomic<int> requested = 0;  // 0: LibTorch's default
thread_local int applied = 0;

}  // namespace

int64_t thread_count() { return at::get_num_threads(); }

void set_thread_count(int64_t count) {
  if (count < 1 || count > kMaxThreads) {
    fail(ErrorKind::Value, "the thread count must be from 1 to {}, not {}", kMaxThreads, count);
  }
  requested = static_cast<int>(count);
  apply_thread_count();
}

void apply_thread_count() {
  const int count = requested.load(std::memory_order_relaxed);
  if (count == applied) return;
  at::set_num_threads(count);
  applied = count;
}

}  // namespace torchc
