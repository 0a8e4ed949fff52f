// One layer of each family: a forward and backward pass, and inference.
#include "session.h"

namespace bench {
namespace {

namespace nn = torch::nn;
using Shape = std::vector<int64_t>;

const Shape kImages = {16, 32, 28, 28};
const Shape kTokens = {64, 8, 256};
const Shape kRows = {256, 512};

// The input is passed `Copies` times.
template <int Copies = 1, class Make>
bool family(const std::string& name, const Shape& shape, Make make) {
  for (const bool training : {true, false}) {
    const Registration added("layer-" + name + (training ? "-train" : "-infer"), "micro", [=] {
      const torch::Tensor data = name == "embedding" ? torch::randint(1000, shape, torch::kLong)
                                                     : torch::randn(shape).requires_grad_(training);
      auto layer = make();
      layer->train(training);
      torch::GradMode::set_enabled(training);
      const auto inputs = [&] {
        std::array<torch::Tensor, Copies> all;
        all.fill(data);
        return all;
      }();
      return tensor_case([=]() mutable {
        torch::Tensor output = first(std::apply(layer, inputs));
        if (training) output.sum().backward();
        return output;
      });
    });
  }
  return true;
}

const std::array kFamilies = {
    family("linear", kRows, [] { return nn::Linear(512, 512); }),
    family("conv", kImages, [] { return nn::Conv2d(32, 32, 3); }),
    family("conv-transpose", kImages,
           [] { return nn::ConvTranspose2d(nn::ConvTranspose2dOptions(32, 32, 2).stride(2)); }),
    family("pool", kImages, [] { return nn::MaxPool2d(2); }),
    family("batch-norm", kImages, [] { return nn::BatchNorm2d(32); }),
    family("layer-norm", kTokens, [] { return nn::LayerNorm(nn::LayerNormOptions({256})); }),
    family("activation", kRows, [] { return nn::GELU(); }),
    family("upsample", kImages,
           [] { return nn::Upsample(nn::UpsampleOptions().size(Shape{56, 56})); }),
    family("embedding", {256}, [] { return nn::Embedding(1000, 512); }),
    family<2>("loss", kRows, [] { return nn::CrossEntropyLoss(); }),
    family("lstm", kTokens, [] { return nn::LSTM(256, 256); }),
    family("gru", kTokens, [] { return nn::GRU(256, 256); }),
    family<3>("attention", kTokens, [] { return nn::MultiheadAttention(256, 4); }),
    family("transformer", kTokens,
           [] {
             return nn::TransformerEncoderLayer(
                 nn::TransformerEncoderLayerOptions(256, 4).dim_feedforward(1024).dropout(0));
           }),
};

}  // namespace
}  // namespace bench
