#include "nn/layers/fused_encoder.h"

#include <ATen/autocast_mode.h>

#include "nn/tree.h"

namespace torchc::nn {
namespace {

bool has_option(const Module& module, std::string_view name, const Value& wanted) {
  const Value* value = module.options().find(name);
  return value != nullptr && *value == wanted;
}

// "relu" or "gelu", or else empty.
std::string_view activation_of(const Module& layer) {
  const ModulePtr* child = layer.own_children().find("activation");
  if (child == nullptr) return has_option(layer, "activation", "gelu") ? "gelu" : "relu";
  if (is_builtin(**child, "ReLU")) return "relu";
  return is_builtin(**child, "GELU") && has_option(**child, "approximate", "none") ? "gelu" : "";
}

}  // namespace

bool suits_fused_kernel(Module& layer, const Tensor& input) {
  if (layer.options().constructor() != "TransformerEncoderLayer" || layer.is_training() ||
      input.dim() != 3 || !(input.is_cpu() || input.is_cuda()) ||
      at::autocast::is_autocast_enabled(input.device().type())) {
    return false;
  }
  const Module& attention = *layer.child("self_attn");
  const Value* heads = attention.options().find("num_heads");
  const Value* eps = layer.child("norm1")->options().find("eps");
  if (heads == nullptr || heads->to_int() % 2 != 0 || !has_option(attention, "batch_first", true) ||
      !has_option(attention, "bias", true) || activation_of(layer).empty() || eps == nullptr ||
      !has_option(*layer.child("norm2"), "eps", *eps)) {
    return false;
  }
  return !at::GradMode::is_enabled() ||
         (!input.requires_grad() &&
          std::ranges::none_of(parameters(layer.shared_from_this()),
                               [](const Tensor& tensor) { return tensor.requires_grad(); }));
}

bool is_all_builtin(const Module& layer) {
  const auto is_whole = [&](std::string_view name, std::string_view type, std::string_view bias) {
    return is_builtin(*layer.child(name), type) && layer.child(name)->parameter(bias).defined();
  };
  const auto is_off = [&](std::string_view name) {
    return is_builtin(*layer.child(name), "Dropout") && !layer.child(name)->is_training();
  };
  const Module& attention = *layer.child("self_attn");
  return is_builtin(layer, "TransformerEncoderLayer") &&
         is_whole("self_attn", "MultiheadAttention", "in_proj_bias") && !attention.is_training() &&
         attention.parameter("in_proj_weight").defined() &&
         has_option(attention, "add_bias_kv", false) &&
         has_option(attention, "add_zero_attn", false) && is_whole("linear1", "Linear", "bias") &&
         is_whole("linear2", "Linear", "bias") && is_whole("norm1", "LayerNorm", "bias") &&
         is_whole("norm2", "LayerNorm", "bias") && is_off("dropout") && is_off("dropout1") &&
         is_off("dropout2");
}

Tensor run_fused(const Module& layer, const Tensor& input) {
  const Arguments& attention = layer.child("self_attn")->options();
  const auto tensor = [&](std::string_view path) { return layer.weight(path); };
  return at::_transformer_encoder_layer_fwd(
      input, attention["embed_dim"].to_int(), attention["num_heads"].to_int(),
      tensor("self_attn.in_proj_weight"), tensor("self_attn.in_proj_bias"),
      tensor("self_attn.out_proj.weight"), tensor("self_attn.out_proj.bias"),
      activation_of(layer) == "gelu", layer.options()["norm_first"].to_bool(),
      layer.child("norm1")->options()["eps"].to_float(), tensor("norm1.weight"),
      tensor("norm1.bias"), tensor("norm2.weight"), tensor("norm2.bias"), tensor("linear1.weight"),
      tensor("linear1.bias"), tensor("linear2.weight"), tensor("linear2.bias"));
}

}  // namespace torchc::nn
