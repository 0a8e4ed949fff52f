#include "session.h"

namespace bench {
namespace {

constexpr int64_t kBatch = 64;

void append_linear(torchc_module model, int64_t inputs, int64_t outputs) {
  torchc_module_append(context(), model,
                       torchc_nn_Linear(context(), inputs, outputs, true, TORCHC_NO_OPTIONS));
}

void append_relu(torchc_module model) {
  torchc_module_append(context(), model, torchc_nn_ReLU(context(), false));
}

torchc_module mlp(int64_t width) {
  const torchc_module model = torchc_nn_Sequential(context(), TORCHC_EMPTY_LIST);
  append_linear(model, 784, width);
  append_relu(model);
  append_linear(model, width, width);
  append_relu(model);
  append_linear(model, width, 10);
  return model;
}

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

// One Adam step of a ten-way classifier.
Case training(torchc_module model, std::vector<int64_t> shape) {
  const torchc_context ctx = context();
  const torchc_tensor inputs =
      torchc_randn(ctx, shape.data(), std::ssize(shape), TORCHC_NO_OPTIONS);
  const torchc_tensor labels = torchc_randint(ctx, 10, shape.data(), 1, TORCHC_NO_OPTIONS);
  const torchc_optimizer adam = torchc_optim_Adam(
      ctx, torchc_module_parameters(ctx, model, true), kLearningRate, TORCHC_DEFAULT_LIST, 1e-8, 0,
      false, nullptr, false, false, false, nullptr, false);
  return scoped_case([=] {
    torchc_optimizer_zero_grad(ctx, adam, true);
    const torchc_tensor loss =
        torchc_cross_entropy_loss(ctx, torchc_module_forward(ctx, model, inputs), labels,
                                  TORCHC_NO_TENSOR, TORCHC_REDUCTION_MEAN, -100, 0);
    torchc_tensor_backward(ctx, loss, TORCHC_NO_TENSOR, nullptr, false, TORCHC_NONE_LIST);
    require(torchc_optimizer_step(ctx, adam));
    return loss;
  });
}

const Registration kSmallMlp("mlp-small", "train",
                             [] { return training(mlp(128), {kBatch, 784}); });
const Registration kLargeMlp("mlp-large", "train",
                             [] { return training(mlp(1024), {kBatch, 784}); });
const Registration kCnn("cnn", "train", [] { return training(cnn(), {kBatch, 1, 28, 28}); });

}  // namespace
}  // namespace bench
