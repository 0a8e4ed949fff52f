#include "nn/channels_last.h"

#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/utils/lambda_post_hook.h>

#include "nn/layer.h"
#include "profiler/span.h"
#include "tuning/layout.h"
#include "tuning/tuning.h"

namespace torchc::nn {
namespace {

// Below this many pixels in a batch, rearranging costs more than it gains.
constexpr int64_t kMinimumPixels = 1024;

bool is_usual_image(const Tensor& tensor) {
  return tensor.defined() && tensor.is_cpu() && tensor.layout() == at::kStrided &&
         !tensor.is_nested() && tensor.dim() == 4 && tensor.scalar_type() == at::kFloat &&
         tensor.suggest_memory_format() == at::MemoryFormat::Contiguous;
}

bool is_convolution(const Module& layer) {
  if (!is_builtin(layer, "Conv2d")) return false;
  const Tensor& weight = layer.parameter("weight");
  const Value& padding = layer.options()["padding"];
  // "same" pads by half of the window's reach.
  std::vector<int64_t> sides = layer.options()["dilation"].to_ints(2);
  if (!is_usual_image(weight) || sides.size() != 2) return false;
  sides = {sides[0] * (weight.size(2) - 1) / 2, sides[1] * (weight.size(3) - 1) / 2};
  if (!padding.is_string()) sides = padding.to_ints(2);
  return sides.size() == 2 &&
         tuning::is_as_exact_channels_last(weight, sides, layer.options()["groups"].to_int(),
                                           at::GradMode::is_enabled());
}

// Its sums over a batch, for its statistics and its gradients, are far less exact channels-last.
bool is_fixed_batch_norm(const Module& layer) {
  return is_builtin(layer, "BatchNorm2d") && !layer.is_training() && !at::GradMode::is_enabled() &&
         layer.buffer("running_mean").defined();
}

bool is_pool(const Module& layer) {
  return is_builtin(layer, "AvgPool2d") ||
         (is_builtin(layer, "MaxPool2d") && !layer.options()["return_indices"].to_bool());
}

// Dropout draws in memory order, so it only qualifies when it is off.
bool ignores_order(const Module& layer) {
  constexpr std::array kNames = {"ReLU",      "LeakyReLU", "ReLU6",   "GELU",    "SiLU",
                                 "Hardswish", "Tanh",      "Sigmoid", "Identity"};
  return std::ranges::any_of(kNames, [&](const char* name) { return is_builtin(layer, name); }) ||
         is_fixed_batch_norm(layer) ||
         (!layer.is_training() && (is_builtin(layer, "Dropout") || is_builtin(layer, "Dropout2d")));
}

// Either order gives the same values and gradients, and after pooling there are fewer.
bool may_pool_first(const Module& layer, const Module& next) {
  return is_builtin(layer, "ReLU") && is_builtin(next, "MaxPool2d");
}

// Gives that format to the gradient for operand `place` of `result`.
void lay_out_gradient(const Tensor& result, size_t place, at::MemoryFormat format) {
  using torch::autograd::variable_list;
  if (!result.grad_fn()) return;
  result.grad_fn()->add_post_hook(std::make_unique<torch::autograd::utils::LambdaPostHook>(
      [place, format](variable_list gradients, const variable_list& /*incoming*/) {
        if (place < gradients.size() && gradients[place].defined()) {
          gradients[place] = gradients[place].to(format);
        }
        return gradients;
      }));
}

}  // namespace

size_t end_of_channels_last(const Named<ModulePtr>& children, size_t first, const Value& input) {
  if (!tuning::enabled() || !is_convolution(*children[first].second) || !input.is_tensor()) {
    return first;
  }
  const Tensor& images = input.to_tensor();
  if (!is_usual_image(images) ||
      images.size(0) * images.size(2) * images.size(3) < kMinimumPixels) {
    return first;
  }
  bool gains = false;
  size_t end = first + 1;
  for (; end < children.size(); ++end) {
    const Module& layer = *children[end].second;
    if (is_convolution(layer) || is_pool(layer)) {
      gains = true;
    } else if (!ignores_order(layer)) {
      break;
    }
  }
  return gains ? end : first;
}

Tensor run_channels_last(const Named<ModulePtr>& children, size_t first, size_t end,
                         const Tensor& input) {
  using enum at::MemoryFormat;
  const profiler::Span span("kernel", "channels_last");
  // `to`, since `contiguous` would leave an input with one channel as it is.
  Tensor flowing = input.to(ChannelsLast);
  // Callers `view` gradients too, so those that leave the stretch get the usual order.
  lay_out_gradient(flowing, 0, Contiguous);
  for (size_t place = first; place < end; ++place) {
    Module& layer = *children[place].second;
    if (place + 1 < end && may_pool_first(layer, *children[place + 1].second)) {
      flowing = children[++place].second->forward(flowing);
    }
    flowing = layer.forward(flowing);
    if (is_convolution(layer)) lay_out_gradient(flowing, 1, Contiguous);
  }
  Tensor output = flowing.to(Contiguous);
  if (!output.is_same(flowing)) lay_out_gradient(output, 0, ChannelsLast);
  return output;
}

}  // namespace torchc::nn
