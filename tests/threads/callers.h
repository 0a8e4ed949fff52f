// Catch2's assertions are for the main thread, so what runs elsewhere reports through numbers.
#pragma once

#include <fstream>
#include <functional>
#include <thread>

#include "support.h"
#include "torchc.h"

// A context with an open scope, for another thread or a child.
struct Caller {
  Caller() { torchc_scope_open(ctx); }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { torchc_release(ctx.id); }

  // -1 on failure.
  [[nodiscard]] double sum(torchc_tensor tensor) const {
    double total = -1;
    torchc_tensor_read(ctx, torchc_sum(ctx, tensor, nullptr), TORCHC_DTYPE_FLOAT64, &total,
                       sizeof total);
    return total;
  }

  // Large enough for LibTorch and MKL each to start a team.
  [[nodiscard]] bool computes() const {
    torchc_scope_open(ctx);
    const torchc_dtype dtype = TORCHC_DTYPE_FLOAT64;
    const torchc_options options = torchc_options_new(ctx, &dtype, nullptr, nullptr, false, false);
    const torchc_tensor ones = torchc_ones(ctx, TORCHC_INTS(256, 256), options);
    const bool right = sum(torchc_mm(ctx, ones, ones)) == 256 * 256 * 256;
    return torchc_scope_close(ctx) && right;
  }

  [[nodiscard]] int64_t thread_count() const {
    int64_t count = -1;
    torchc_runtime_thread_count(ctx, &count);
    return count;
  }

  torchc_context ctx = torchc_context_new();
};

inline void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
}

// A number from /proc/self/status, such as "Threads:".
inline int64_t process_status(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  int64_t number = -1;
  status >> number;
  return number;
}
