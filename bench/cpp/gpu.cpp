#include <c10/core/impl/VirtualGuardImpl.h>

#include "networks.h"

namespace bench {
namespace {

Case waiting(Case queued) {
  queued.finish = [] { torch::cuda::synchronize(); };
  return queued;
}

enum class With : uint8_t { Nothing, Gradient, Stream };

template <class Call>
void register_call(const std::string& name, Call call, int64_t size = 4,
                   With with = With::Nothing) {
  const Registration registration("cuda-call-" + name, "micro", [=] {
    const torch::Tensor a =
        torch::randn({size, size}).cuda().requires_grad_(with == With::Gradient);
    const torch::Tensor b = torch::randn({size, size}).cuda();
    if (with == With::Stream) {
      const c10::impl::VirtualGuardImpl backend(torch::kCUDA);
      backend.exchangeStream(backend.getNewStream(a.device(), 0));
    }
    return waiting(tensor_case([=] { return call(a, b); }));
  });
}

void register_calls() {
  const auto add = [](const auto& a, const auto& b) { return a + b; };
  register_call("add", add);
  register_call("add-large", add, 1000);
  register_call("add-gradient", add, 4, With::Gradient);
  register_call("add-stream", add, 4, With::Stream);
  register_call("add-in-place", [](const auto& a, const auto& b) { return a.add_(b); });
  register_call("mm", [](const auto& a, const auto& b) { return a.mm(b); });
  register_call("relu", [](const auto& a, const auto&) { return a.relu(); });
  register_call("softmax", [](const auto& a, const auto&) { return a.softmax(1); });
  register_call("sum", [](const auto& a, const auto&) { return a.sum(); });
  register_call("transpose", [](const auto& a, const auto&) { return a.t(); });
  register_call("zeros-like", [](const auto& a, const auto&) { return torch::zeros_like(a); });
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
