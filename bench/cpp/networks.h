#pragma once

#include "session.h"

namespace bench {

namespace nn = torch::nn;

inline nn::Sequential mlp(int64_t width) {
  nn::Sequential model;
  model->push_back(nn::Linear(784, width));
  model->push_back(nn::ReLU());
  model->push_back(nn::Linear(width, width));
  model->push_back(nn::ReLU());
  model->push_back(nn::Linear(width, 10));
  return model;
}

struct Normalized : nn::Module {
  Normalized(int64_t inputs, int64_t outputs, int64_t kernel, int64_t stride)
      : convolution(
            register_module("convolution", nn::Conv2d(nn::Conv2dOptions(inputs, outputs, kernel)
                                                          .stride(stride)
                                                          .padding(kernel / 2)
                                                          .bias(false)))),
        norm(register_module("norm", nn::BatchNorm2d(outputs))) {}

  torch::Tensor forward(const torch::Tensor& x) { return norm(convolution(x)); }

  nn::Conv2d convolution;
  nn::BatchNorm2d norm;
};

struct Residual : nn::Module {
  Residual(int64_t inputs, int64_t outputs) {
    const int64_t stride = outputs / inputs;
    first = register_module("first", std::make_shared<Normalized>(inputs, outputs, 3, stride));
    second = register_module("second", std::make_shared<Normalized>(outputs, outputs, 3, 1));
    if (stride > 1)
      shortcut =
          register_module("shortcut", std::make_shared<Normalized>(inputs, outputs, 1, stride));
  }

  torch::Tensor forward(const torch::Tensor& x) {
    return second->forward(first->forward(x).relu_())
        .add_(shortcut ? shortcut->forward(x) : x)
        .relu_();
  }

  std::shared_ptr<Normalized> first, second, shortcut;
};

inline nn::Sequential resnet18() {
  nn::Sequential model;
  model->push_back(std::make_shared<Normalized>(3, 64, 7, 2));
  model->push_back(nn::ReLU(nn::ReLUOptions(true)));
  model->push_back(nn::MaxPool2d(nn::MaxPool2dOptions(3).stride(2).padding(1)));
  for (const auto& [inputs, outputs] : {std::pair{64, 64}, {64, 128}, {128, 256}, {256, 512}}) {
    model->push_back(std::make_shared<Residual>(inputs, outputs));
    model->push_back(std::make_shared<Residual>(outputs, outputs));
  }
  model->push_back(nn::AdaptiveAvgPool2d(1));
  model->push_back(nn::Flatten());
  model->push_back(nn::Linear(512, 1000));
  return model;
}

// One Adam step of a ten-way classifier.
inline Case training(nn::Sequential model, const std::vector<int64_t>& shape,
                     torch::Device device = torch::kCPU) {
  model->to(device);
  const torch::Tensor inputs = torch::randn(shape).to(device);
  const torch::Tensor labels = torch::randint(10, {label_count(shape)}).to(device);
  const auto adam = std::make_shared<torch::optim::Adam>(model->parameters(), kLearningRate);
  return tensor_case([=]() mutable {
    adam->zero_grad();
    torch::Tensor loss = torch::cross_entropy_loss(model->forward(inputs), labels);
    loss.backward();
    adam->step();
    return loss;
  });
}

}  // namespace bench
