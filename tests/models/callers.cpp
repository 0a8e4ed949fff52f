// model-callers STEADY COUNTER: calls both models from many threads, and prints what came of it.
#include <array>
#include <atomic>
#include <iostream>
#include <thread>
#include <vector>

#include "torchc.h"

namespace {

constexpr int kThreads = 4;
constexpr int kCalls = 200;

torchc_tensor image(torchc_context ctx) {
  constexpr std::array<int64_t, 4> kShape = {1, 3, 9, 9};
  return torchc_randn(ctx, kShape.data(), kShape.size(), TORCHC_NO_OPTIONS);
}

double item(torchc_context ctx, torchc_tensor tensor) {
  double number = -1;
  torchc_tensor_read(ctx, tensor, TORCHC_DTYPE_FLOAT64, &number, sizeof number);
  return number;
}

// With gradients and without, so that both forms of the graph run at once.
int count_agreements(torchc_module steady, torchc_module counter) {
  const torchc_context ctx = torchc_context_new();
  int agreed = 0;
  for (int call = 0; call < kCalls; ++call) {
    torchc_scope_open(ctx);
    const torchc_tensor input = image(ctx);
    torchc_context_set_grad_enabled(ctx, false);
    const torchc_tensor rewritten = torchc_module_forward(ctx, steady, input);
    torchc_context_set_grad_enabled(ctx, true);
    const torchc_tensor exported = torchc_module_forward(ctx, steady, input);
    torchc_module_forward(ctx, counter, input);
    const double gap = item(ctx, torchc_dist(ctx, rewritten, exported, nullptr));
    if (gap >= 0 && gap < 1e-4) ++agreed;
    torchc_scope_close(ctx);
  }
  std::cerr << torchc_error_message(ctx);
  torchc_release(ctx.id);
  return agreed;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const torchc_context ctx = torchc_context_new();
  const torchc_module steady = torchc_model_load(ctx, arguments[1], nullptr);
  const torchc_module counter = torchc_model_load(ctx, arguments[2], nullptr);
  std::atomic<int> agreed = 0;
  std::vector<std::jthread> threads(kThreads);
  for (auto& thread : threads)
    thread = std::jthread([&] { agreed += count_agreements(steady, counter); });
  threads.clear();
  std::cout << agreed << " results agreed, "
            << item(ctx, torchc_module_get_buffer(ctx, counter, "calls")) << " calls counted\n";
}
