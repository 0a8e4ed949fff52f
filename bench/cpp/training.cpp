#include "session.h"

namespace bench {
namespace {

namespace nn = torch::nn;

constexpr int64_t kBatch = 64;

nn::Sequential mlp(int64_t width) {
  nn::Sequential model;
  model->push_back(nn::Linear(784, width));
  model->push_back(nn::ReLU());
  model->push_back(nn::Linear(width, width));
  model->push_back(nn::ReLU());
  model->push_back(nn::Linear(width, 10));
  return model;
}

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

Case training(nn::Sequential model, const std::vector<int64_t>& shape) {
  const torch::Tensor inputs = torch::randn(shape);
  const torch::Tensor labels = torch::randint(10, {shape[0]});
  const auto adam = std::make_shared<torch::optim::Adam>(model->parameters(), kLearningRate);
  return tensor_case([=]() mutable {
    adam->zero_grad();
    torch::Tensor loss = torch::cross_entropy_loss(model->forward(inputs), labels);
    loss.backward();
    adam->step();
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
