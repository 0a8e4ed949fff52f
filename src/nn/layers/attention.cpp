#include "nn/functional/attention.h"

#include "nn/checks.h"
#include "nn/init.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

void check(Arguments& options) {
  default_to(options, "kdim vdim", "embed_dim");
  require_positive(options, "embed_dim kdim vdim");
  require_divisible(options, "embed_dim", "num_heads");
  require_probability(options, "dropout");
  options.set("head_dim", options["embed_dim"].to_int() / options["num_heads"].to_int());
}

void build(Builder& with) {
  const int64_t width = with.number("embed_dim");
  const bool packed = with.number("kdim") == width && with.number("vdim") == width;
  with.parameter("in_proj_weight", {3 * width, width}, packed);
  with.parameter("q_proj_weight", {width, width}, !packed);
  with.parameter("k_proj_weight", {width, with.number("kdim")}, !packed);
  with.parameter("v_proj_weight", {width, with.number("vdim")}, !packed);
  with.parameter("in_proj_bias", 3 * width, with.flag("bias"));
  with.parameter("bias_k", {1, 1, width}, with.flag("add_bias_kv"));
  with.parameter("bias_v", {1, 1, width}, with.flag("add_bias_kv"));
  const ModulePtr output = with.linear(width, width, with.flag("bias"));
  output->set_class_name("NonDynamicallyQuantizableLinear");
  with.layer.add_module("out_proj", output);
}

void reset(Module& layer) {
  const auto each = [&](std::string_view names, void (*initialize)(const Tensor&)) {
    for (const std::string_view name : words(names)) {
      if (layer.parameter(name).defined()) initialize(layer.parameter(name));
    }
  };
  each("in_proj_weight q_proj_weight k_proj_weight v_proj_weight",
       [](const Tensor& weight) { init::xavier_uniform_(weight); });
  each("in_proj_bias out_proj.bias", init::zeros_);
  each("bias_k bias_v", [](const Tensor& bias) { init::xavier_normal_(bias); });
}

Value attend(const Call& call) {
  const Module& layer = call.module();
  const auto unless_false = [&](std::string_view name) {
    return call[name].is_none() || call.flag(name);
  };
  const auto [output, weights] = functional::attend(
      call.tensor("query"), call.tensor("key"), call.tensor("value"),
      {.embed_dim = call.number("embed_dim"),
       .num_heads = call.number("num_heads"),
       .in_weight = layer.weight("in_proj_weight"),
       .separate_weights = {layer.weight("q_proj_weight"), layer.weight("k_proj_weight"),
                            layer.weight("v_proj_weight")},
       .in_bias = layer.weight("in_proj_bias"),
       .bias_k = layer.weight("bias_k"),
       .bias_v = layer.weight("bias_v"),
       .out_weight = layer.weight("out_proj.weight"),
       .out_bias = layer.weight("out_proj.bias"),
       .key_padding_mask = call["key_padding_mask"].to_optional_tensor(),
       .attn_mask = call["attn_mask"].to_optional_tensor(),
       .dropout = call["dropout"].to_float(),
       .add_zero_attn = call.flag("add_zero_attn"),
       .batch_first = call.flag("batch_first"),
       .training = layer.is_training(),
       .need_weights = unless_false("need_weights"),
       .average_weights = unless_false("average_attn_weights"),
       .is_causal = call.flag("is_causal")});
  return Value::tuple({output, weights});
}

}  // namespace

Recipes attention_recipes() {
  return {{"MultiheadAttention",
           {.forward = attend,
            .inputs = "query key value key_padding_mask? need_weights? attn_mask? "
                      "average_attn_weights? is_causal?",
            .check = check,
            .build = build,
            .reset = reset}}};
}

}  // namespace torchc::nn
