#include "nn/checks.h"
#include "nn/containers.h"
#include "nn/init.h"
#include "nn/layers/catalog.h"
#include "nn/layers/fused_encoder.h"
#include "nn/tree.h"
#include "runtime/recording.h"
#include "tuning/table.h"

namespace torchc::nn {
namespace {

void check(Arguments& options) {
  require_positive(options, "d_model dim_feedforward");
  require_non_negative(options, "num_encoder_layers num_decoder_layers layer_norm_eps");
  require_divisible(options, "d_model", "nhead");
  require_probability(options, "dropout");
  if (options["activation"].is_string()) require_one_of(options, "activation", "relu gelu");
}

ModulePtr make_norm(const Builder& with) {
  return with.make("LayerNorm", {{"normalized_shape", with.options["d_model"]},
                                 {"eps", with.options["layer_norm_eps"]},
                                 {"elementwise_affine", true},
                                 {"bias", with.options["bias"]}});
}

void build_block(Builder& with, std::string_view attentions) {
  const int64_t width = with.number("d_model");
  const int64_t hidden = with.number("dim_feedforward");
  const auto dropout = [&] {
    return with.make("Dropout", {{"p", with.options["dropout"]}, {"inplace", false}});
  };
  for (const std::string_view name : words(attentions)) {
    with.layer.add_module(
        name, with.make("MultiheadAttention", {{"embed_dim", width},
                                               {"num_heads", with.options["nhead"]},
                                               {"dropout", with.options["dropout"]},
                                               {"bias", with.options["bias"]},
                                               {"add_bias_kv", false},
                                               {"add_zero_attn", false},
                                               {"kdim", Value()},
                                               {"vdim", Value()},
                                               {"batch_first", with.options["batch_first"]}}));
  }
  with.layer.add_module("linear1", with.linear(width, hidden, with.flag("bias")));
  with.layer.add_module("dropout", dropout());
  with.layer.add_module("linear2", with.linear(hidden, width, with.flag("bias")));
  const size_t steps = words(attentions).size() + 1;
  for (size_t step = 1; step <= steps; ++step) {
    with.layer.add_module(fmt::format("norm{}", step), make_norm(with));
  }
  for (size_t step = 1; step <= steps; ++step) {
    with.layer.add_module(fmt::format("dropout{}", step), dropout());
  }
  with.child_from_option("activation");
}

// One of a block's residual steps, with the norm and the dropout of that number.
Tensor residual(const Call& call, int step, const Tensor& input,
                c10::function_ref<Tensor(const Tensor&)> branch) {
  const std::string norm = fmt::format("norm{}", step);
  const bool norm_first = call.flag("norm_first");
  const Tensor sum = input + call.through(fmt::format("dropout{}", step),
                                          branch(norm_first ? call.through(norm, input) : input));
  return norm_first ? sum : call.through(norm, sum);
}

// `source` is the src, tgt or memory that starts the names of the masks.
Tensor attend(const Call& call, std::string_view child, const Tensor& query, const Tensor& key,
              const std::string& source, bool is_causal) {
  const Value::Entries keywords = {{"attn_mask", call[source + "_mask"]},
                                   {"key_padding_mask", call[source + "_key_padding_mask"]},
                                   {"need_weights", false},
                                   {"is_causal", is_causal}};
  const Value result = ModulePtr(call.module().child(child))->call({{query, key, key}, keywords});
  return result.items().at(0).to_tensor();
}

Tensor activate(const Call& call, Tensor hidden) {
  const Value activation = call["activation"];
  if (!activation.is_string()) return call.through("activation", hidden);
  // Nothing else can see the result of a plain Linear.
  const bool in_place =
      !hidden.requires_grad() && is_builtin(*call.module().child("linear1"), "Linear");
  if (activation.to_string() == "relu") return in_place ? hidden.relu_() : hidden.relu();
  return in_place ? at::gelu_(hidden) : at::gelu(hidden);
}

Tensor feed_forward(const Call& call, int step, const Tensor& input) {
  return residual(call, step, input, [&](const Tensor& x) {
    return call.through("linear2",
                        call.through("dropout", activate(call, call.through("linear1", x))));
  });
}

Value encode(const Call& call) {
  Module& layer = call.module();
  const Tensor src = call.tensor("src");
  // On the CPU the separate steps are the faster: they use flash attention and the tuned products.
  if ((src.is_nested() || src.is_cuda()) && call["src_mask"].is_none() &&
      call["src_key_padding_mask"].is_none() && !call.flag("is_causal") &&
      suits_fused_kernel(layer, src) && is_all_builtin(layer)) {
    return run_fused(layer, src);
  }
  return feed_forward(call, 2, residual(call, 1, src, [&](const Tensor& x) {
                        return attend(call, "self_attn", x, x, "src", call.flag("is_causal"));
                      }));
}

Value decode(const Call& call) {
  const Tensor own = residual(call, 1, call.tensor("tgt"), [&](const Tensor& x) {
    return attend(call, "self_attn", x, x, "tgt", call.flag("tgt_is_causal"));
  });
  return feed_forward(call, 3, residual(call, 2, own, [&](const Tensor& x) {
                        return attend(call, "multihead_attn", x, call.tensor("memory"), "memory",
                                      call.flag("memory_is_causal"));
                      }));
}

void build_stack(Builder& with, std::string_view block) {
  require_non_negative(with.options, "num_layers");
  const auto layers = std::make_shared<Module>("ModuleList");
  for (int64_t count = with.number("num_layers"); count > 0; --count) {
    append(layers, deep_copy(with.options[block].to_object<Module>()));
  }
  with.layer.add_module("layers", layers);
  with.child_from_option("norm");
}

std::vector<ModulePtr> blocks_of(const Call& call) {
  std::vector<ModulePtr> blocks;
  for (const auto& [name, block] : call.module().child("layers")->own_children()) {
    blocks.push_back(block);
  }
  return blocks;
}

Tensor final_norm(const Call& call, const Tensor& output) {
  return call["norm"].is_none() ? output : call.through("norm", output);
}

// A capture cannot depend on a tensor's values, and a meta tensor has none.
bool can_read(const Tensor& tensor) { return !tensor.is_meta() && !recording::is_active(); }

// Without a hint, a causal mask is recognised, since attention is faster when it knows.
bool is_causal(const Value& hint, const Value& given, const Tensor& input,
               const std::vector<ModulePtr>& blocks) {
  if (!hint.is_none()) return hint.to_bool();
  const Value* batch_first = blocks.empty() ? nullptr : blocks[0]->options().find("batch_first");
  if (!given.is_tensor() || batch_first == nullptr || !can_read(given.to_tensor())) return false;
  const Tensor& mask = given.to_tensor();
  const int64_t length = input.size(input.dim() == 3 && batch_first->to_bool() ? 1 : 0);
  if (!mask.sizes().equals({length, length})) return false;
  if (mask.is_floating_point()) return mask.equal(at::full_like(mask, -INFINITY).triu(1));
  return mask.scalar_type() == at::kBool && mask.equal(at::ones_like(mask).triu(1));
}

// At inference Python's encoder leaves out the padding, if it is all at the ends, and gives zeros
// there. This marks the other places; it is undefined where Python would not try.
Tensor kept_places(const Call& call, const Tensor& src, const std::vector<ModulePtr>& blocks) {
  const Tensor padding = call["src_key_padding_mask"].to_optional_tensor();
  if (!call.flag("enable_nested_tensor") || !padding.defined() || !call["mask"].is_none() ||
      blocks.empty() || !suits_fused_kernel(*blocks[0], src) ||
      blocks[0]->options()["norm_first"].to_bool()) {
    return {};
  }
  functional::require_shape("src_key_padding_mask", padding, src.sizes().slice(0, 2));
  const Tensor kept = padding.logical_not();
  const Tensor has_gap = kept.slice(1, 1).gt(kept.slice(1, 0, -1)).any();
  return kept.logical_or(has_gap);
}

// The fused kernel does no work for padding, but misses the tuned products, which halve the time.
bool is_faster_nested(const Tensor& src, const Tensor& kept, const std::vector<ModulePtr>& blocks) {
  const auto is_fusable = [&](const ModulePtr& block) {
    return suits_fused_kernel(*block, src) && is_all_builtin(*block);
  };
  if (!can_read(kept) || !std::ranges::all_of(blocks, is_fusable)) return false;
  const bool tuned =
      src.is_cpu() && src.scalar_type() == at::kFloat && tuning::doubles_speed_of_products();
  return kept.sum().item<int64_t>() * (tuned ? 2 : 1) < kept.numel() &&
         kept.any(1).all().item<bool>();
}

Value encode_all(const Call& call) {
  const std::vector<ModulePtr> blocks = blocks_of(call);
  const Tensor src = call.tensor("src");
  const Tensor kept = kept_places(call, src, blocks);
  const bool nested = kept.defined() && is_faster_nested(src, kept, blocks);
  const Value::Entries keywords = {
      {"src_mask", call["mask"]},
      {"is_causal", !kept.defined() && is_causal(call["is_causal"], call["mask"], src, blocks)},
      {"src_key_padding_mask", nested ? Value() : call["src_key_padding_mask"]}};
  Value flowing = nested ? at::_nested_tensor_from_mask(src, kept, false) : src;
  for (const ModulePtr& block : blocks) flowing = block->call({flowing, keywords});
  const Tensor& output = flowing.to_tensor();
  if (nested) return final_norm(call, output.to_padded_tensor(0, src.sizes()));
  return final_norm(call, kept.defined() ? at::where(kept.unsqueeze(2), output, 0) : output);
}

Value::Entries decoder_masks(const Call& call, Value tgt_is_causal) {
  Value::Entries keywords = {{"tgt_is_causal", std::move(tgt_is_causal)},
                             {"memory_is_causal", call.flag("memory_is_causal")}};
  for (const char* name :
       {"tgt_mask", "memory_mask", "tgt_key_padding_mask", "memory_key_padding_mask"}) {
    keywords.emplace_back(name, call[name]);
  }
  return keywords;
}

Value decode_all(const Call& call) {
  const std::vector<ModulePtr> blocks = blocks_of(call);
  const Value::Entries keywords = decoder_masks(
      call, is_causal(call["tgt_is_causal"], call["tgt_mask"], call.tensor("tgt"), blocks));
  Value flowing = call["tgt"];
  for (const ModulePtr& block : blocks)
    flowing = block->call({{flowing, call["memory"]}, keywords});
  return final_norm(call, flowing.to_tensor());
}

// `role` is "encoder" or "decoder".
void add_half(const Builder& with, const std::string& role, const std::string& type) {
  if (const Value& custom = with.options["custom_" + role]; !custom.is_none()) {
    with.layer.add_module(role, custom.to_object<Module>());
    return;
  }
  Arguments::Named shared;
  for (const std::string_view name : words("d_model nhead dim_feedforward dropout activation "
                                           "layer_norm_eps batch_first norm_first bias")) {
    shared.emplace_back(name, with.options[name]);
  }
  with.layer.add_module(role,
                        with.make(type, {{role + "_layer", with.make(type + "Layer", shared)},
                                         {"num_layers", with.options["num_" + role + "_layers"]},
                                         {"norm", make_norm(with)},
                                         {"enable_nested_tensor", true}}));
}

void build_transformer(Builder& with) {
  add_half(with, "encoder", "TransformerEncoder");
  add_half(with, "decoder", "TransformerDecoder");
}

void reset_transformer(Module& layer) {
  for (const Tensor& parameter : parameters(layer.shared_from_this())) {
    if (parameter.dim() > 1) init::xavier_uniform_(parameter);
  }
}

Value transform(const Call& call) {
  const Value::Entries keywords = {{"mask", call["src_mask"]},
                                   {"src_key_padding_mask", call["src_key_padding_mask"]},
                                   {"is_causal", call["src_is_causal"]}};
  const Value memory = ModulePtr(call.module().child("encoder"))->call({call["src"], keywords});
  return ModulePtr(call.module().child("decoder"))
      ->call({{call["tgt"], memory}, decoder_masks(call, call["tgt_is_causal"])});
}

}  // namespace

Recipes transformer_recipes() {
  constexpr std::string_view kDecoderInputs =
      "tgt memory tgt_mask? memory_mask? tgt_key_padding_mask? memory_key_padding_mask? "
      "tgt_is_causal? memory_is_causal?";
  return {
      {"TransformerEncoderLayer",
       {.forward = encode,
        .inputs = "src src_mask? src_key_padding_mask? is_causal?",
        .check = check,
        .build = [](Builder& with) { build_block(with, "self_attn"); }}},
      {"TransformerDecoderLayer",
       {.forward = decode,
        .inputs = kDecoderInputs,
        .check = check,
        .build = [](Builder& with) { build_block(with, "self_attn multihead_attn"); }}},
      {"TransformerEncoder",
       {.forward = encode_all,
        .inputs = "src mask? src_key_padding_mask? is_causal?",
        .build = [](Builder& with) { build_stack(with, "encoder_layer"); }}},
      {"TransformerDecoder",
       {.forward = decode_all,
        .inputs = kDecoderInputs,
        .build = [](Builder& with) { build_stack(with, "decoder_layer"); }}},
      {"Transformer",
       {.forward = transform,
        .inputs = "src tgt src_mask? tgt_mask? memory_mask? src_key_padding_mask? "
                  "tgt_key_padding_mask? memory_key_padding_mask? src_is_causal? tgt_is_causal? "
                  "memory_is_causal?",
        .check = check,
        .build = build_transformer,
        .reset = reset_transformer}},
  };
}

}  // namespace torchc::nn
