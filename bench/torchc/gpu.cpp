#include <cstdlib>

#include "training.h"

namespace bench {
namespace {

Case waiting(Case queued) {
  queued.finish = [] { require(torchc_cuda_synchronize(context(), nullptr)); };
  return queued;
}

enum class With : uint8_t { Nothing, Gradient, Stream };

// One call on two square matrices.
template <class Call>
void register_call(const std::string& name, Call call, int64_t size = 4,
                   With with = With::Nothing) {
  const Registration registration("cuda-call-" + name, "micro", [=] {
    const torchc_context ctx = context();
    const auto matrix = [&] {
      return moved(torchc_randn(ctx, TORCHC_INTS(size, size), TORCHC_NO_OPTIONS), "cuda");
    };
    const torchc_tensor a = torchc_requires_grad_(ctx, matrix(), with == With::Gradient);
    const torchc_tensor b = matrix();
    if (with == With::Stream) torchc_context_set_stream(ctx, torchc_stream_new(ctx, nullptr, 0));
    const auto step = [=] {
      const torchc_tensor result = call(ctx, a, b);
      require(result.id == a.id || torchc_release(result.id));
    };
    return waiting({step, {mean_magnitude(call(ctx, a, b))}});
  });
}

void register_calls() {
  const auto add = [](auto ctx, auto a, auto b) { return torchc_add_Tensor(ctx, a, b, nullptr); };
  register_call("add", add);
  register_call("add-large", add, 1000);
  register_call("add-gradient", add, 4, With::Gradient);
  register_call("add-stream", add, 4, With::Stream);
  register_call("add-in-place",
                [](auto ctx, auto a, auto b) { return torchc_add__Tensor(ctx, a, b, nullptr); });
  register_call("mm", torchc_mm);
  register_call("relu", [](auto ctx, auto a, auto) { return torchc_relu(ctx, a); });
  register_call("softmax",
                [](auto ctx, auto a, auto) { return torchc_softmax_int(ctx, a, 1, nullptr); });
  register_call("sum", [](auto ctx, auto a, auto) { return torchc_sum(ctx, a, nullptr); });
  register_call("transpose", [](auto ctx, auto a, auto) { return torchc_t(ctx, a); });
  register_call("zeros-like", [](auto ctx, auto a, auto) {
    return torchc_zeros_like(ctx, a, TORCHC_NO_OPTIONS, nullptr);
  });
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
    register_calls();
    register_cases("", Run::Eager);
    register_cases("-replayed", Run::Replayed);
  }
  return available;
}();

}  // namespace
}  // namespace bench
