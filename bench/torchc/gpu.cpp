#include <cstdlib>

#include "training.h"

namespace bench {
namespace {

Case waiting(Case queued) {
  queued.finish = [] { require(torchc_cuda_synchronize(context(), nullptr)); };
  return queued;
}

Case add() {
  const torchc_context ctx = context();
  const torchc_tensor a = moved(torchc_randn(ctx, TORCHC_INTS(4), TORCHC_NO_OPTIONS), "cuda");
  const torchc_tensor b = moved(torchc_randn(ctx, TORCHC_INTS(4), TORCHC_NO_OPTIONS), "cuda");
  return addition(a, b);
}

// `make bench-cuda` exports the model.
Case resnet(Run run) {
  const torchc_context ctx = context();
  const char* build = std::getenv("TORCHC_BUILD");
  const std::string path = std::string(build != nullptr ? build : "build") + "/resnet18.pt2";
  const torchc_module model = torchc_model_load(ctx, path.c_str(), "cuda");
  const torchc_tensor image =
      moved(torchc_ones(ctx, TORCHC_INTS(1, 3, 224, 224), TORCHC_NO_OPTIONS), "cuda");
  torchc_context_set_grad_enabled(ctx, false);
  if (run == Run::Eager)
    return scoped_case([=] { return torchc_module_forward(ctx, model, image); });
  return replayed(torchc_capture_of_module(ctx, model),
                  torchc_value_from_tensors(ctx, TORCHC_TENSORS(image)));
}

void register_cases(const std::string& suffix, Run run) {
  const Registration mlp_step("cuda-mlp-large" + suffix, "train",
                              [=] { return waiting(training(mlp(1024), {64, 784}, "cuda", run)); });
  const Registration inference("cuda-resnet18-1" + suffix, "infer",
                               [=] { return waiting(resnet(run)); });
}

const bool kRegistered = [] {
  bool available = false;
  if (torchc_cuda_is_available(context(), &available) && available) {
    const Registration small("cuda-add-4", "micro", [] { return waiting(add()); });
    register_cases("", Run::Eager);
    register_cases("-replayed", Run::Replayed);
  }
  return available;
}();

}  // namespace
}  // namespace bench
