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

const Registration kSmallMlp("mlp-small", "train",
                             [] { return training(mlp(128), {kBatch, 784}); });
const Registration kLargeMlp("mlp-large", "train",
                             [] { return training(mlp(1024), {kBatch, 784}); });
const Registration kCnn("cnn", "train", [] { return training(cnn(), {kBatch, 1, 28, 28}); });

}  // namespace
}  // namespace bench
