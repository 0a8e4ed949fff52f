#include "networks.h"

namespace bench {
namespace {

Case waiting(Case queued) {
  queued.finish = [] { torch::cuda::synchronize(); };
  return queued;
}

template <class Call>
void register_call(const std::string& name, Call call) {
  const Registration registration("cuda-" + name, "micro", [=] {
    const torch::Tensor a = torch::randn({4, 4}).cuda();
    const torch::Tensor b = torch::randn({4, 4}).cuda();
    return waiting(tensor_case([=] { return call(a, b); }));
  });
}

void register_calls() {
  register_call("add", [](const auto& a, const auto& b) { return a + b; });
  register_call("mm", [](const auto& a, const auto& b) { return a.mm(b); });
  register_call("relu", [](const auto& a, const auto&) { return a.relu(); });
  register_call("sum", [](const auto& a, const auto&) { return a.sum(); });
  register_call("transpose", [](const auto& a, const auto&) { return a.t(); });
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
  register_calls();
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
