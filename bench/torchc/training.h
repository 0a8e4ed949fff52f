#pragma once

#include "session.h"

namespace bench {

inline void append_linear(torchc_module model, int64_t inputs, int64_t outputs) {
  torchc_module_append(context(), model,
                       torchc_nn_Linear(context(), inputs, outputs, true, TORCHC_NO_OPTIONS));
}

inline void append_relu(torchc_module model) {
  torchc_module_append(context(), model, torchc_nn_ReLU(context(), false));
}

inline torchc_module mlp(int64_t width) {
  const torchc_module model = torchc_nn_Sequential(context(), TORCHC_EMPTY_LIST);
  append_linear(model, 784, width);
  append_relu(model);
  append_linear(model, width, width);
  append_relu(model);
  append_linear(model, width, 10);
  return model;
}

inline torchc_tensor moved(torchc_tensor tensor, const char* device) {
  const torchc_options options =
      torchc_options_new(context(), nullptr, device, nullptr, false, false);
  return torchc_to_dtype_layout(context(), tensor, options, false, false, nullptr);
}

inline Case replayed(torchc_capture capture, torchc_value arguments) {
  return scoped_case([=] {
    return torchc_value_to_tensor(context(), torchc_capture_run(context(), capture, arguments));
  });
}

struct Trainer {
  torchc_module model;
  torchc_optimizer adam;

  [[nodiscard]] torchc_tensor step(torchc_context ctx, torchc_tensor inputs,
                                   torchc_tensor labels) const {
    torchc_optimizer_zero_grad(ctx, adam, true);
    const torchc_tensor loss =
        torchc_cross_entropy_loss(ctx, torchc_module_forward(ctx, model, inputs), labels,
                                  TORCHC_NO_TENSOR, TORCHC_REDUCTION_MEAN, -100, 0);
    torchc_tensor_backward(ctx, loss, TORCHC_NO_TENSOR, nullptr, false, TORCHC_NONE_LIST);
    return torchc_optimizer_step(ctx, adam) ? loss : TORCHC_NO_TENSOR;
  }

  static torchc_value callback(torchc_context ctx, torchc_value arguments, void* trainer) {
    torchc_tensor batch[2] = {};
    torchc_scope_open(ctx);
    torchc_value_to_tensors(ctx, arguments, batch, 2);
    return torchc_value_from_tensor(ctx,
                                    static_cast<Trainer*>(trainer)->step(ctx, batch[0], batch[1]));
  }
};

enum class Run : uint8_t { Eager, Replayed };

// One Adam step of a ten-way classifier.
inline Case training(torchc_module model, std::vector<int64_t> shape, const char* device = "cpu",
                     Run run = Run::Eager) {
  const torchc_context ctx = context();
  torchc_module_to(ctx, model, device, nullptr, false, nullptr);
  const torchc_tensor inputs =
      moved(torchc_randn(ctx, shape.data(), std::ssize(shape), TORCHC_NO_OPTIONS), device);
  const torchc_tensor labels =
      moved(torchc_randint(ctx, 10, TORCHC_INTS(label_count(shape)), TORCHC_NO_OPTIONS), device);
  static Trainer trainer;
  trainer = {model, torchc_optim_Adam(ctx, torchc_module_parameters(ctx, model, true),
                                      kLearningRate, TORCHC_DEFAULT_LIST, 1e-8, 0, false, nullptr,
                                      false, false, false, nullptr, false)};
  if (run == Run::Eager) return scoped_case([=] { return trainer.step(ctx, inputs, labels); });
  return replayed(
      torchc_capture_new(ctx, torchc_callback_new(ctx, Trainer::callback, &trainer, nullptr)),
      torchc_value_from_tensors(ctx, TORCHC_TENSORS(inputs, labels)));
}

}  // namespace bench
