// Stock LibTorch runs Python's models only as TorchScript.
#include <torch/script.h>

#include "served.h"
#include "session.h"

namespace bench {
namespace {

using Inputs = std::vector<c10::IValue>;

Inputs images(int64_t batch) { return {torch::randn({batch, 3, 224, 224})}; }

Inputs tokens(int64_t batch) {
  const torch::Tensor ids = torch::randint(1000, {batch, kServedTokens}, torch::kLong);
  return {ids, torch::ones_like(ids)};
}

Inputs prompt() {
  Inputs inputs = {torch::randint(1000, {1, 1}, torch::kLong)};
  for (int count = 0; count < kCachedTensors; ++count)
    inputs.emplace_back(torch::randn(kCachedShape));
  return inputs;
}

// Each call's outputs are the next one's inputs.
Case inference(const std::string& name, const Inputs& inputs, int64_t calls = 1) {
  return tensor_case([=, model = torch::jit::load(kServedFiles + name + ".torchscript")]() mutable {
    const c10::InferenceMode inference_mode;
    Inputs values = inputs;
    for (int64_t call = 0; call < calls; ++call) {
      values = model.forward(std::move(values)).toTuple()->elements().vec();
    }
    return values[0].toTensor().to(torch::kFloat);
  });
}

const bool kRegistered = [] {
  for (const auto& [model, inputs] :
       {std::pair{"resnet18", &images}, {"minilm", &tokens}, {"vit", &images}}) {
    for (const int64_t batch : {1, 16}) {
      const std::string name = std::string(model) + "-infer-" + std::to_string(batch);
      const Registration added(
          name, "infer", [name, batch, make = inputs] { return inference(name, make(batch)); });
    }
  }
  const Registration generation("distilgpt2-generate", "infer", [] {
    return inference("distilgpt2-generate", prompt(), kNewTokens);
  });
  return true;
}();

}  // namespace
}  // namespace bench
