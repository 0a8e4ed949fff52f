#include "networks.h"

namespace bench {
namespace {

constexpr int64_t kBatch = 64;

nn::Sequential cnn() {
  nn::Sequential model;
  for (const auto& [inputs, outputs] : {std::pair{1, 32}, std::pair{32, 64}}) {
    model->push_back(nn::Conv2d(nn::Conv2dOptions(inputs, outputs, 3).padding(1)));
    model->push_back(nn::ReLU());
    model->push_back(nn::MaxPool2d(2));
  }
  model->push_back(nn::Flatten());
  model->push_back(nn::Linear(64 * 7 * 7, 10));
  return model;
}

// Passes on the first of a layer's results, with defaults for its other arguments.
template <class Layer>
struct Unary : nn::Module {
  explicit Unary(Layer made) : layer(register_module("layer", std::move(made))) {}

  torch::Tensor forward(const torch::Tensor& x) { return first(layer->forward(x)); }

  Layer layer;
};

template <class Layer, class Options>
nn::Sequential tagger(const Options& options, int count, int64_t width) {
  nn::Sequential model;
  while (count-- > 0) model->push_back(std::make_shared<Unary<Layer>>(Layer(options)));
  model->push_back(nn::Flatten(nn::FlattenOptions().start_dim(0).end_dim(1)));
  model->push_back(nn::Linear(width, 10));
  return model;
}

const Registration kSmallMlp("mlp-small", "train",
                             [] { return training(mlp(128), {kBatch, 784}); });
const Registration kLargeMlp("mlp-large", "train",
                             [] { return training(mlp(1024), {kBatch, 784}); });
const Registration kCnn("cnn", "train", [] { return training(cnn(), {kBatch, 1, 28, 28}); });
const Registration kResnet("resnet18", "train",
                           [] { return training(resnet18(), {8, 3, 224, 224}); });
const Registration kLstm("lstm", "train", [] {
  return training(tagger<nn::LSTM>(nn::LSTMOptions(128, 256).num_layers(2), 1, 256), {64, 32, 128});
});
const Registration kEncoder("encoder", "train", [] {
  const auto options = nn::TransformerEncoderLayerOptions(384, 6).dim_feedforward(1536).dropout(0);
  return training(tagger<nn::TransformerEncoderLayer>(options, 6, 384), {128, 8, 384});
});

}  // namespace
}  // namespace bench
