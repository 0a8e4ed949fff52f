#include <atomic>
#include <thread>

#include "support.h"
#include "torchc.h"

TEST_CASE_METHOD(Fixture, "threads share one module in eval mode") {
  // With a max_norm, even a lookup writes the table.
  const double max_norm = 1;
  const std::vector<torchc_module> layers = {
      torchc_nn_Embedding(ctx, 6, 8, nullptr, &max_norm, 2, false, false, {}, false, {}),
      torchc_nn_TransformerEncoderLayer(ctx, 8, 2, 16, 0.1, "relu", 1e-5, true, false, true, {}),
      torchc_nn_BatchNorm1d(ctx, 3, 1e-5, nullptr, true, true, true, {})};
  const torchc_module model = torchc_nn_Sequential(ctx, layers.data(), 3);
  torchc_module_eval(ctx, model);
  const torchc_tensor words = tensor({0, 1, 2, 3, 4, 5}, {2, 3}, TORCHC_DTYPE_INT64);
  const torchc_tensor expected =
      torchc_module_forward(ctx, torchc_module_deep_copy(ctx, model), words);
  require_no_error();

  std::atomic<int> right = 0;
  const auto work = [&] {
    const torchc_context own = torchc_context_new();
    for (int round = 0; round < 50; ++round) {
      torchc_scope_open(own);
      bool close = false;
      torchc_allclose(own, torchc_module_forward(own, model, words), expected, 1e-4, 1e-5, false,
                      &close);
      right += close ? 1 : 0;
      torchc_scope_close(own);
    }
    torchc_release(own.id);
  };
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  CHECK(right == 200);
}
