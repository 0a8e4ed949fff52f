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

// What a host's forward is called with.
struct Call {
  Call(torchc_context ctx, torchc_value arguments)
      : self{torchc_value_to_handle(ctx, torchc_value_at(ctx, arguments, 0))},
        inputs(torchc_value_at(ctx, arguments, 1)) {}

  torchc_module self;
  torchc_value inputs;
};

torchc_module normalized(int64_t inputs, int64_t outputs, int64_t kernel, int64_t stride) {
  const torchc_context ctx = context();
  const torchc_module convolution = torchc_nn_Conv2d(
      ctx, inputs, outputs, TORCHC_INTS(kernel), TORCHC_INTS(stride), TORCHC_INTS(kernel / 2),
      TORCHC_DEFAULT_LIST, 1, false, nullptr, TORCHC_NO_OPTIONS);
  const torchc_module norm = torchc_nn_BatchNorm2d(ctx, outputs, 1e-5, TORCHC_SOME(double, 0.1),
                                                   true, true, true, TORCHC_NO_OPTIONS);
  return torchc_nn_Sequential(ctx, TORCHC_MODULES(convolution, norm));
}

torchc_value residual_forward(torchc_context ctx, torchc_value arguments, void* /*unused*/) {
  torchc_scope_open(ctx);
  const Call call(ctx, arguments);
  const auto part = [&](const char* name, torchc_tensor input) {
    return torchc_module_forward(ctx, torchc_module_get_submodule(ctx, call.self, name), input);
  };
  const torchc_tensor x = torchc_value_to_tensor(ctx, torchc_value_at(ctx, call.inputs, 0));
  const torchc_tensor y = part("second", torchc_relu_(ctx, part("first", x)));
  return torchc_value_from_tensor(
      ctx, torchc_relu_(ctx, torchc_add__Tensor(ctx, y, part("shortcut", x), nullptr)));
}

torchc_module residual(int64_t inputs, int64_t outputs) {
  const torchc_context ctx = context();
  const int64_t stride = outputs / inputs;
  const torchc_module block = torchc_module_new(
      ctx, "Residual", torchc_callback_new(ctx, residual_forward, nullptr, nullptr));
  torchc_module_add_module(ctx, block, "first", normalized(inputs, outputs, 3, stride));
  torchc_module_add_module(ctx, block, "second", normalized(outputs, outputs, 3, 1));
  torchc_module_add_module(
      ctx, block, "shortcut",
      stride > 1 ? normalized(inputs, outputs, 1, stride) : torchc_nn_Identity(ctx));
  return block;
}

torchc_module resnet18() {
  const torchc_context ctx = context();
  const torchc_module model = torchc_nn_Sequential(
      ctx, TORCHC_MODULES(normalized(3, 64, 7, 2), torchc_nn_ReLU(ctx, true),
                          torchc_nn_MaxPool2d(ctx, TORCHC_INTS(3), TORCHC_INTS(2), TORCHC_INTS(1),
                                              TORCHC_DEFAULT_LIST, false, false)));
  for (const auto& [inputs, outputs] : {std::pair{64, 64}, {64, 128}, {128, 256}, {256, 512}}) {
    torchc_module_append(ctx, model, residual(inputs, outputs));
    torchc_module_append(ctx, model, residual(outputs, outputs));
  }
  torchc_module_append(ctx, model, torchc_nn_AdaptiveAvgPool2d(ctx, TORCHC_INTS(1)));
  torchc_module_append(ctx, model, torchc_nn_Flatten(ctx, 1, -1));
  append_linear(model, 512, 1000);
  return model;
}

torchc_module tagger(const std::vector<torchc_module>& layers, int64_t width) {
  const torchc_module model = torchc_nn_Sequential(context(), layers.data(), std::ssize(layers));
  torchc_module_append(context(), model, torchc_nn_Flatten(context(), 0, 1));
  append_linear(model, width, 10);
  return model;
}

torchc_value without_state(torchc_context ctx, torchc_value arguments, void* /*unused*/) {
  torchc_scope_open(ctx);
  const Call call(ctx, arguments);
  return torchc_value_at(ctx, torchc_module_call_builtin(ctx, call.self, call.inputs, {}), 0);
}

torchc_module lstm() {
  const torchc_context ctx = context();
  const torchc_module layers = torchc_nn_LSTM(ctx, 128, 256, 2, true, false, 0, false, 0, {});
  torchc_module_set_forward(ctx, layers, torchc_callback_new(ctx, without_state, nullptr, nullptr));
  return tagger({layers}, 256);
}

torchc_module encoder() {
  std::vector<torchc_module> layers(6);
  for (torchc_module& layer : layers) {
    layer = torchc_nn_TransformerEncoderLayer(context(), 384, 6, 1536, 0, nullptr, 1e-5, false,
                                              false, true, TORCHC_NO_OPTIONS);
  }
  return tagger(layers, 384);
}

const Registration kSmallMlp("mlp-small", "train",
                             [] { return training(mlp(128), {kBatch, 784}); });
const Registration kLargeMlp("mlp-large", "train",
                             [] { return training(mlp(1024), {kBatch, 784}); });
const Registration kCnn("cnn", "train", [] { return training(cnn(), {kBatch, 1, 28, 28}); });
const Registration kResnet("resnet18", "train",
                           [] { return training(resnet18(), {8, 3, 224, 224}); });
const Registration kLstm("lstm", "train", [] { return training(lstm(), {64, 32, 128}); });
const Registration kEncoder("encoder", "train", [] { return training(encoder(), {128, 8, 384}); });

const Registration kSmallMlpReplayed("mlp-small-replayed", "train", [] {
  return training(mlp(128), {kBatch, 784}, "cpu", Run::Replayed);
});

}  // namespace
}  // namespace bench
