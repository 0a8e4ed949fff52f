// Linear and bilinear maps.
#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/init.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

void check_features(Arguments& options) {
  require_positive(options, "in1_features");
  require_non_negative(options, "in_features in2_features out_features");
}

void build_linear(Builder& with) {
  with.parameter("weight", {with.number("out_features"), with.number("in_features")});
  with.parameter("bias", with.number("out_features"), with.flag("bias"));
}

void build_bilinear(Builder& with) {
  const int64_t outputs = with.number("out_features");
  with.parameter("weight", {outputs, with.number("in1_features"), with.number("in2_features")});
  with.parameter("bias", outputs, with.flag("bias"));
}

void reset_bilinear(Module& layer) {
  const double bound = 1 / std::sqrt(layer.parameter("weight").size(1));
  for (const Tensor& tensor : {layer.parameter("weight"), layer.parameter("bias")}) {
    if (tensor.defined()) tensor.uniform_(-bound, bound);
  }
}

}  // namespace

void reset_weight_and_bias(Module& layer) {
  init::weight_and_bias_(layer.parameter("weight"), layer.parameter("bias"));
}

Recipes linear_recipes() {
  return {
      {"Identity", {[](const Call& call) { return call["input"]; }}},
      {"Linear",
       {.forward = applying(at::linear, "input weight bias"),
        .shown = "in_features out_features +bias",
        .check = check_features,
        .build = build_linear,
        .reset = reset_weight_and_bias}},
      {"Bilinear",
       {.forward = applying(at::bilinear, "input1 input2 weight bias"),
        .inputs = "input1 input2",
        .shown = "in1_features in2_features out_features +bias",
        .check = check_features,
        .build = build_bilinear,
        .reset = reset_bilinear}},
  };
}

}  // namespace torchc::nn
