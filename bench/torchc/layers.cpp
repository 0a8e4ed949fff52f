// One layer of each family: a forward and backward pass, and inference.
#include <array>

#include "session.h"

namespace bench {
namespace {

using Shape = std::vector<int64_t>;

const Shape kImages = {16, 32, 28, 28};
const Shape kTokens = {64, 8, 256};
const Shape kRows = {256, 512};
const int64_t kTwo = 2;
const int64_t kThree = 3;
const int64_t kUpsampled = 56;
const double kMomentum = 0.1;
constexpr int64_t kDefault = TORCHC_DEFAULT_LENGTH;

torchc_tensor first(torchc_value result) {
  const torchc_context ctx = context();
  torchc_value_kind kind{};
  torchc_value_get_kind(ctx, result, &kind);
  return torchc_value_to_tensor(
      ctx, kind == TORCHC_VALUE_TUPLE ? torchc_value_at(ctx, result, 0) : result);
}

// The input is passed `copies` times.
bool family(const std::string& name, const Shape& shape, torchc_module (*make)(torchc_context),
            int64_t copies = 1) {
  for (const bool training : {true, false}) {
    const Registration added("layer-" + name + (training ? "-train" : "-infer"), "micro", [=] {
      const torchc_context ctx = context();
      const torchc_tensor data =
          name == "embedding"
              ? torchc_randint(ctx, 1000, shape.data(), 1, {})
              : torchc_requires_grad_(ctx, torchc_randn(ctx, shape.data(), std::ssize(shape), {}),
                                      training);
      const torchc_module layer = make(ctx);
      torchc_module_train(ctx, layer, training);
      torchc_context_set_grad_enabled(ctx, training);
      const std::vector inputs(copies, torchc_value_from_tensor(ctx, data));
      const torchc_value arguments = torchc_value_tuple(ctx, inputs.data(), copies);
      const bool is_plain = copies == 1 && name != "lstm" && name != "gru";
      return scoped_case([=] {
        const torchc_tensor output = is_plain
                                         ? torchc_module_forward(ctx, layer, data)
                                         : first(torchc_module_call(ctx, layer, arguments, {}));
        if (training) {
          require(torchc_tensor_backward(ctx, torchc_sum(ctx, output, nullptr), {}, nullptr, false,
                                         nullptr, kDefault));
        }
        return output;
      });
    });
  }
  return true;
}

const std::array kFamilies = {
    family("linear", kRows, [](auto ctx) { return torchc_nn_Linear(ctx, 512, 512, true, {}); }),
    family("conv", kImages,
           [](auto ctx) {
             return torchc_nn_Conv2d(ctx, 32, 32, &kThree, 1, nullptr, kDefault, nullptr, kDefault,
                                     nullptr, kDefault, 1, true, nullptr, {});
           }),
    family("conv-transpose", kImages,
           [](auto ctx) {
             return torchc_nn_ConvTranspose2d(ctx, 32, 32, &kTwo, 1, &kTwo, 1, nullptr, kDefault,
                                              nullptr, kDefault, 1, true, nullptr, kDefault,
                                              nullptr, {});
           }),
    family("pool", kImages,
           [](auto ctx) {
             return torchc_nn_MaxPool2d(ctx, &kTwo, 1, nullptr, kDefault, nullptr, kDefault,
                                        nullptr, kDefault, false, false);
           }),
    family("batch-norm", kImages,
           [](auto ctx) {
             return torchc_nn_BatchNorm2d(ctx, 32, 1e-5, &kMomentum, true, true, true, {});
           }),
    family("layer-norm", kTokens,
           [](auto ctx) { return torchc_nn_LayerNorm(ctx, &kTokens[2], 1, 1e-5, true, true, {}); }),
    family("activation", kRows, [](auto ctx) { return torchc_nn_GELU(ctx, nullptr); }),
    family("upsample", kImages,
           [](auto ctx) {
             return torchc_nn_Upsample(ctx, &kUpsampled, 1, nullptr, kDefault, nullptr, nullptr,
                                       nullptr);
           }),
    family("embedding", {256},
           [](auto ctx) {
             return torchc_nn_Embedding(ctx, 1000, 512, nullptr, nullptr, 2, false, false, {},
                                        false, {});
           }),
    family(
        "loss", kRows,
        [](auto ctx) { return torchc_nn_CrossEntropyLoss(ctx, {}, -100, nullptr, 0); }, 2),
    family("lstm", kTokens,
           [](auto ctx) { return torchc_nn_LSTM(ctx, 256, 256, 1, true, false, 0, false, 0, {}); }),
    family("gru", kTokens,
           [](auto ctx) { return torchc_nn_GRU(ctx, 256, 256, 1, true, false, 0, false, {}); }),
    family(
        "attention", kTokens,
        [](auto ctx) {
          return torchc_nn_MultiheadAttention(ctx, 256, 4, 0, true, false, false, nullptr, nullptr,
                                              false, {});
        },
        3),
    family("transformer", kTokens,
           [](auto ctx) {
             return torchc_nn_TransformerEncoderLayer(ctx, 256, 4, 1024, 0, nullptr, 1e-5, false,
                                                      false, true, {});
           }),
};

}  // namespace
}  // namespace bench
