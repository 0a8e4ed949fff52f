#include "training.h"

namespace bench {
namespace {

constexpr int64_t kBatch = 64;

torchc_module cnn() {
  const torchc_context ctx = context();
  const torchc_module model = torchc_nn_Sequential(ctx, TORCHC_EMPTY_LIST);
  for (const auto& [inputs, outputs] : {std::pair{1, 32}, std::pair{32, 64}}) {
    torchc_module_append(
        ctx, model,
        torchc_nn_Conv2d(ctx, inputs, outputs, TORCHC_INTS(3), TORCHC_DEFAULT_LIST, TORCHC_INTS(1),
                         TORCHC_DEFAULT_LIST, 1, true, nullptr, TORCHC_NO_OPTIONS));
    append_relu(model);
    torchc_module_append(
        ctx, model,
        torchc_nn_MaxPool2d(ctx, TORCHC_INTS(2), TORCHC_DEFAULT_LIST, TORCHC_DEFAULT_LIST,
                            TORCHC_DEFAULT_LIST, false, false));
  }
  torchc_module_append(ctx, model, torchc_nn_Flatten(ctx, 1, -1));
  append_linear(model, int64_t{64} * 7 * 7, 10);
  return model;
}

const Registration kSmallMlp("mlp-small", "train",
                             [] { return training(mlp(128), {kBatch, 784}); });
const Registration kLargeMlp("mlp-large", "train",
                             [] { return training(mlp(1024), {kBatch, 784}); });
const Registration kCnn("cnn", "train", [] { return training(cnn(), {kBatch, 1, 28, 28}); });

const Registration kSmallMlpReplayed("mlp-small-replayed", "train", [] {
  return training(mlp(128), {kBatch, 784}, "cpu", Run::Replayed);
});

}  // namespace
}  // namespace bench
