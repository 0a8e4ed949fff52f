#include <ATen/ATen.h>

#include "constructors/nn.h"
#include "nn/layer.h"

namespace torchc::nn {
namespace {

void reset_uniform(Module& layer) {
  const at::Tensor& weight = layer.parameter("weight");
  if (weight.numel() == 0) return;
  const double bound = 1 / std::sqrt(weight[0].numel());
  for (const auto& [name, held] : layer.own_parameters()) {
    if (held.tensor.defined()) held.tensor.uniform_(-bound, bound);
  }
}

void build_linear(Module& layer, const at::TensorOptions& factory) {
  const Arguments& options = layer.options();
  const int64_t outputs = options["out_features"].to_int();
  add_parameter(layer, "weight", {outputs, options["in_features"].to_int()}, factory);
  add_parameter(layer, "bias", {outputs}, factory, options["bias"].to_bool());
}

void build_convolution(Module& layer, const at::TensorOptions& factory) {
  const Arguments& options = layer.options();
  const int64_t outputs = options["out_channels"].to_int();
  const int64_t groups = options["groups"].to_int();
  if (groups <= 0) fail(ErrorKind::Value, "Conv2d: groups must be positive");
  if (options["padding_mode"].to_string() != "zeros") {
    fail(ErrorKind::NotImplemented, "Conv2d: padding_mode must be 'zeros'");
  }
  Ints shape = {outputs, options["in_channels"].to_int() / groups};
  shape.append(ints_of(options["kernel_size"], 2));
  add_parameter(layer, "weight", shape, factory);
  add_parameter(layer, "bias", {outputs}, factory, options["bias"].to_bool());
}

Value linear(const Call& call) {
  return at::linear(call.tensor("input"), call.tensor("weight"), call.optional_tensor("bias"));
}

Value convolve(const Call& call) {
  return at::conv2d(call.tensor("input"), call.tensor("weight"), call.optional_tensor("bias"),
                    ints_of(call["stride"], 2), ints_of(call["padding"], 2),
                    ints_of(call["dilation"], 2), call["groups"].to_int());
}

Value relu(const Call& call) {
  return call.flag("inplace") ? call.tensor("input").relu_() : call.tensor("input").relu();
}

Value max_pool(const Call& call) {
  const auto [output, indices] = at::max_pool2d_with_indices(
      call.tensor("input"), ints_of(call["kernel_size"]),
      ints_of(call[call["stride"].is_none() ? "kernel_size" : "stride"]), ints_of(call["padding"]),
      ints_of(call["dilation"]), call.flag("ceil_mode"));
  return call.flag("return_indices") ? Value::tuple({output, indices}) : Value(output);
}

Value flatten(const Call& call) {
  return call.tensor("input").flatten(call["start_dim"].to_int(), call["end_dim"].to_int());
}

}  // namespace

ModulePtr Linear(const Arguments& arguments) {
  return make_layer(arguments, {.forward = linear,
                                .shown = "in_features out_features +bias",
                                .build = build_linear,
                                .reset = reset_uniform});
}

ModulePtr Conv2d(const Arguments& arguments) {
  return make_layer(arguments, {.forward = convolve,
                                .shown = "*in_channels *out_channels kernel_size stride",
                                .build = build_convolution,
                                .reset = reset_uniform});
}

ModulePtr ReLU(const Arguments& arguments) {
  return make_layer(arguments, {.forward = relu, .shown = "inplace=False"});
}
ModulePtr MaxPool2d(const Arguments& arguments) { return make_layer(arguments, {max_pool}); }
ModulePtr Flatten(const Arguments& arguments) {
  return make_layer(arguments, {.forward = flatten, .shown = "start_dim end_dim"});
}

}  // namespace torchc::nn
