// The models that `make models` exports.
#include <array>
#include <utility>

#include "served.h"
#include "session.h"

namespace bench {
namespace {

torchc_value text(const char* word) { return torchc_value_from_string(context(), word); }

torchc_value held(torchc_tensor tensor) { return torchc_value_from_handle(context(), tensor.id); }

torchc_value images(const char* argument, int64_t batch) {
  const std::array<int64_t, 4> shape = {batch, 3, 224, 224};
  const torchc_value key = text(argument);
  const torchc_value item = held(torchc_randn(context(), shape.data(), 4, TORCHC_NO_OPTIONS));
  return torchc_value_dict(context(), &key, 1, &item, 1);
}

torchc_value tokens(int64_t batch) {
  const torchc_context ctx = context();
  const std::array shape = {batch, kServedTokens};
  const torchc_tensor ids = torchc_randint(ctx, 1000, shape.data(), 2, TORCHC_NO_OPTIONS);
  const std::array keys = {text("input_ids"), text("attention_mask")};
  const std::array items = {held(ids),
                            held(torchc_ones_like(ctx, ids, TORCHC_NO_OPTIONS, nullptr))};
  return torchc_value_dict(ctx, keys.data(), 2, items.data(), 2);
}

// The check is of the model's first output.
Case inference(const std::string& name, torchc_value keywords) {
  const torchc_context ctx = context();
  const torchc_module model =
      torchc_model_load(ctx, (".deps/models/" + name + ".pt2").c_str(), nullptr);
  require(torchc_context_set_inference_mode(ctx, true));
  return scoped_case([=] {
    torchc_value output = torchc_module_call(ctx, model, {}, keywords);
    torchc_value_kind kind = TORCHC_VALUE_NONE;
    torchc_value_get_kind(ctx, output, &kind);
    if (kind == TORCHC_VALUE_DICT) output = torchc_value_at(ctx, output, 0);
    return torchc_tensor{torchc_value_to_handle(ctx, output)};
  });
}

std::vector<Registration> register_models() {
  std::vector<Registration> cases;
  for (const int64_t batch : {1, 16}) {
    const auto add = [&](const std::string& name, const std::function<torchc_value()>& inputs) {
      cases.emplace_back(name + "-infer-" + std::to_string(batch), "infer",
                         [=] { return inference(name, inputs()); });
    };
    add("resnet18", [=] { return images("x", batch); });
    add("minilm", [=] { return tokens(batch); });
    add("vit", [=] { return images("pixel_values", batch); });
  }
  return cases;
}

const std::vector<Registration> kModels = register_models();

// Each call's outputs, a token and the keys and values so far, are the next one's inputs.
const Registration kGeneration("distilgpt2-generate", "infer", [] {
  const torchc_context ctx = context();
  std::vector inputs = {torchc_randint(ctx, 1000, TORCHC_INTS(1, 1), TORCHC_NO_OPTIONS)};
  for (int count = 0; count < kCachedTensors; ++count) {
    inputs.push_back(torchc_randn(ctx, kCachedShape.data(), 4, TORCHC_NO_OPTIONS));
  }
  const torchc_value prompt = torchc_value_from_tensors(ctx, inputs.data(), std::ssize(inputs));
  const torchc_module model =
      torchc_model_load(ctx, (kServedFiles + "distilgpt2-generate.pt2").c_str(), nullptr);
  require(torchc_context_set_inference_mode(ctx, true));
  return scoped_case([=] {
    torchc_value values = torchc_module_call(ctx, model, prompt, {});
    for (int64_t count = 1; count < kNewTokens; ++count) {
      const torchc_value before = std::exchange(values, torchc_module_call(ctx, model, values, {}));
      torchc_release(before.id);
    }
    return torchc_to_dtype(ctx, torchc_value_to_tensor(ctx, torchc_value_at(ctx, values, 0)),
                           TORCHC_DTYPE_FLOAT32, false, false, nullptr);
  });
});

}  // namespace
}  // namespace bench
