#include "networks.h"

namespace bench {
namespace {

Case waiting(Case queued) {
  queued.finish = [] { torch::cuda::synchronize(); };
  return queued;
}

Case add() {
  const torch::Tensor a = torch::randn(4).cuda();
  const torch::Tensor b = torch::randn(4).cuda();
  return tensor_case([=] { return a + b; });
}

Case resnet() {
  nn::Sequential model = resnet18();
  model->eval();
  model->to(torch::kCUDA);
  const torch::Tensor image = torch::ones({1, 3, 224, 224}, torch::kCUDA);
  torch::GradMode::set_enabled(false);
  return tensor_case([=]() mutable { return model->forward(image); });
}

const bool kRegistered = [] {
  if (!torch::cuda::is_available()) return false;
  const Registration small("cuda-add-4", "micro", [] { return waiting(add()); });
  for (const std::string suffix : {"", "-replayed"}) {
    const Registration mlp_step("cuda-mlp-large" + suffix, "train", [] {
      return waiting(training(mlp(1024), {64, 784}, torch::kCUDA));
    });
    const Registration inference("cuda-resnet18-1" + suffix, "infer",
                                 [] { return waiting(resnet()); });
  }
  return true;
}();

}  // namespace
}  // namespace bench
